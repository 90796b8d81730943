// Handlers in plain C. They declare the part of XLA's ABI that they use, at version MAJOR.MINOR.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MAJOR
#define MAJOR 0
#endif
#ifndef MINOR
#define MINOR 6
#endif

typedef struct { size_t size; void *extension; } Header;
typedef struct { Header header; int major, minor; } Version;
typedef struct { size_t size; int kind; void *next; struct { size_t size; Version version; } *metadata; } Question;
typedef struct { Header header; int type; float *data; int64_t rank, *dims; } Buffer;
typedef struct { Header header; int64_t count; int *kinds; Buffer **at; } Buffers;
typedef struct { int type; void *value; } Scalar;
typedef struct { Header header; int64_t count; int *kinds; void **names; Scalar **at; } Attributes;
typedef struct { Header header; Version version; void *internal; void *(*function[18])(void *); } Api;
typedef struct {
  Header header; Api *api; void *context; int stage; Buffers operands, results; Attributes attributes; void *future;
} Frame;

enum { ERROR_CREATE, STATE_SET = 7, STATE_GET, ALLOCATE, FREE, SCHEDULE, FUTURE_CREATE = 13, FUTURE_DONE, FUTURE_FAIL };

#define ARGUMENTS(name, fields, ...) struct { Header header; fields; } name = {{sizeof name}, __VA_ARGS__}
#define HANDLER(name)                                                                   \
  static void *run_##name(Frame *frame);                                                \
  void *name(Frame *frame) {                                                            \
    Question *question = frame->header.extension;                                       \
    if (!question) return run_##name(frame);                                            \
    question->metadata->version = (Version){{sizeof(Version)}, MAJOR, MINOR};           \
    return NULL;                                                                        \
  }                                                                                     \
  static void *run_##name(Frame *frame)

static void *error(Api *api, const char *message) {
  ARGUMENTS(arguments, const char *message; int code, message, 3);
  return api->function[ERROR_CREATE](&arguments);
}

HANDLER(scale) {
  Buffer *x = frame->operands.at[0], *y = frame->results.at[0];
  if (frame->attributes.count != 1 || frame->attributes.at[0]->type != 11) return error(frame->api, "wanted one f32");
  for (int i = 0; i < x->dims[0]; i++) y->data[i] = x->data[i] * *(float *)frame->attributes.at[0]->value;
  return NULL;
}

// The element types of the operands, in which a token is 17.
HANDLER(types) {
  for (int i = 0; i < frame->operands.count; i++) frame->results.at[1]->data[i] = frame->operands.at[i]->type;
  return NULL;
}

static int64_t counter_type = 42;
static void destroy_counter(void *counter) { fprintf(stderr, "destroyed at %g\n", *(float *)counter), free(counter); }
struct { Header header; void (*destroy)(void *); } counter_info = {{sizeof counter_info}, destroy_counter};

#if MINOR >= 3
#define STATE(name) ARGUMENTS(name, void *context; int stage; int64_t *type; float *state, frame->context, 0, &counter_type)
#elif MINOR == 2
#define STATE(name) ARGUMENTS(name, void *context; int64_t *type; float *state, frame->context, &counter_type)
#else
#define STATE(name) ARGUMENTS(name, void *context; int64_t *type; float *state; void (*destroy)(void *), \
                              frame->context, &counter_type, NULL, destroy_counter)
#endif

HANDLER(make_counter) {
  STATE(arguments);
  arguments.state = memcpy(malloc(sizeof(float)), frame->attributes.at[0]->value, sizeof(float));
  return frame->api->function[STATE_SET](&arguments);
}

HANDLER(count) {
  STATE(arguments);
  void *failure = frame->api->function[STATE_GET](&arguments);
  if (!failure) frame->results.at[0]->data[0] = ++*arguments.state;
  return failure;
}

// Runs on the thread pool, and negates through scratch memory.
static void negate(Frame *frame) {
  Api *api = frame->api;
  ARGUMENTS(scratch, void *context; size_t size; size_t alignment; float *data, frame->context, sizeof(float), 256);
  api->function[ALLOCATE](&scratch);
  *scratch.data = -frame->operands.at[0]->data[0];
  float result = frame->results.at[0]->data[0] = (uintptr_t)scratch.data % 256 ? 0 : *scratch.data;
  ARGUMENTS(freed, void *context; size_t size; void *data, frame->context, sizeof(float), scratch.data);
  api->function[FREE](&freed);
  ARGUMENTS(outcome, void *future; void *error, frame->future, result > 0 ? error(api, "it was negative") : NULL);
  api->function[outcome.error ? FUTURE_FAIL : FUTURE_DONE](&outcome);
}

HANDLER(negate_later) {
  ARGUMENTS(created, void *future, NULL);
  frame->api->function[FUTURE_CREATE](&created);
  frame->future = created.future;
  ARGUMENTS(task, void *context; void (*run)(Frame *); Frame *data, frame->context, negate, frame);
  return frame->api->function[SCHEDULE](&task);
}

void *not_a_handler(void) { return NULL; }
