//! Rust handlers, called from compiled programs.

use hlo_bridge::codegen::CompileOptions;
use hlo_bridge::ffi::*;
use hlo_bridge::runtime::{Array, ArrayRef, Executable};
use hlo_bridge::{Program, attribute_struct};
use pretty_assertions::assert_eq;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex};

/// A program that passes its parameter, `x`, to the target `f`.
fn compile(registry: &Registry, parameter: &str, call: &str, rest: &str) -> Result<Executable, String> {
    let call = format!(r#"{call}, custom_call_target="f", api_version=API_VERSION_TYPED_FFI{rest}"#);
    let program =
        Program::new("test.hlo", format!("ENTRY main {{\n x = {parameter} parameter(0)\n ROOT y = {call}\n}}"));
    program.compile(&CompileOptions { registry: registry.clone(), ..Default::default() }).map_err(|error| error.message)
}

fn unary(registry: &Registry, rest: &str) -> Result<Executable, String> {
    compile(registry, "f32[2,2]", "f32[2,2] custom-call(x)", rest)
}

fn run(executable: &Executable) -> Result<Vec<Array>, String> {
    executable.run(&[ArrayRef::from_slice(&[1f32, 2.0, 3.0, 4.0], &[2, 2]).unwrap()]).map_err(|error| error.to_string())
}

fn values(executable: &Executable) -> Vec<f32> {
    run(executable).unwrap()[0].as_slice().unwrap().to_vec()
}

fn scale(x: TensorRef<f32>, mut y: TensorMut<f32>, by: f32) -> Result<(), HandlerError> {
    y.iter_mut().zip(x.iter()).for_each(|(y, x)| *y = x * by);
    Ok(())
}

attribute_struct! {
    struct Window { range: Range, fill: Option<f32> }
}

attribute_struct! {
    struct Range { lo: i64, hi: i64 }
}

fn keep_window(mut y: TensorInPlace<f32>, window: Attributes<Window>) -> Result<(), HandlerError> {
    let outside = |index: &usize| !(window.range.lo..window.range.hi).contains(&(*index as i64));
    (0..y.len()).filter(outside).for_each(|index| y[index] = window.fill.unwrap_or(0.0));
    Ok(())
}

#[test]
fn attributes_arrive_by_name() {
    let mut registry = Registry::empty();
    let handler = |_: TensorRef<f32>, mut y: TensorMut<f32>, text: &str, list: &[i64], range: &Range, on: bool| {
        y.copy_from_slice(&[text.len() as f32, list[1] as f32, range.hi as f32, on.into()]);
        Ok(())
    };
    registry.register("f", &["text", "list", "range", "on"], handler);
    let config = r#", backend_config={list = array<i64: 5, 6>, on = true, range = {lo = 1, hi = 9}, text = "abc"}"#;
    assert_eq!(values(&unary(&registry, config).unwrap()), [3.0, 6.0, 9.0, 1.0]);
}

#[test]
fn attributes_arrive_as_a_struct() {
    let mut registry = Registry::empty();
    registry.register("f", &[], keep_window);
    for aliasing in ["", ", output_to_operand_aliasing={{}: (0, {})}"] {
        let executable = unary(&registry, &format!("{aliasing}, backend_config={{range = {{lo = 1, hi = 3}}}}"));
        assert_eq!(values(&executable.unwrap()), [0.0, 2.0, 3.0, 0.0]);
    }
    assert_eq!(
        unary(&registry, ", backend_config={range = {lo = 1 : i32, hi = 3}}").err().unwrap(),
        "custom call `f`: attribute `range.lo` is __type_id_int32, but the handler takes __type_id_int64"
    );
}

#[test]
fn a_mismatch_is_a_compile_time_error() {
    let mut registry = Registry::empty();
    registry.register("f", &["by"], scale);
    let signature = "(operand __type_id_tensor_float, result __type_id_tensor_float, by: __type_id_float)";
    assert_eq!(registry.signature("f").unwrap(), signature);
    let by = ", backend_config={by = 2.0 : f32}";
    let transposed = format!(", operand_layout_constraints={{f32[2,2]{{0,1}}}}{by}");
    for (outcome, expected) in [
        (unary(&registry, ""), "attribute `by` is missing; the handler takes it as __type_id_float"),
        (
            unary(&registry, ", backend_config={by = 2.0}"),
            "`by` is __type_id_double, but the handler takes __type_id_float",
        ),
        (unary(&registry, ", backend_config={by = 2.0 : f32, too = 1}"), "takes no attribute `too`"),
        (unary(&registry, ", backend_config={by = 2.0 : f16}"), "unsupported float width for attribute `by`"),
        (
            unary(&registry, &transposed),
            "operand 0 is f32[2,2] with layout [0, 1], but the handler takes __type_id_tensor_float",
        ),
        (
            compile(&registry, "f32[2]", "s32[2] custom-call(x)", by),
            "result 0 is s32[2], but the handler takes __type_id_tensor_float",
        ),
        (compile(&registry, "f32[2]", "f32[2] custom-call(x, x)", by), "the call has 2 operand(s) and 1 result(s)"),
        (unary(&Registry::empty(), by), "no handler for the custom call target `f`"),
    ] {
        let error = outcome.err().unwrap();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_users_type_is_reported_by_its_name() {
    let mut registry = Registry::empty();
    registry.type_names_mut().register::<Range>("__type_id_range");
    registry.register("f", &["range"], |_: TensorInPlace<f32>, _: &Range| Ok(()));
    let error = unary(&registry, ", backend_config={range = 1}").err().unwrap();
    assert_eq!(error, "custom call `f`: attribute `range` is __type_id_int64, but the handler takes __type_id_range");
}

#[test]
fn views_show_their_buffers() {
    let (mut registry, seen) = (Registry::empty(), Arc::new(Mutex::new(String::new())));
    let log = seen.clone();
    registry.register("f", &[], move |a: StridedMemrefView, b: MemrefView, c: FlatMemrefView, y: MemrefViewMut| {
        *log.lock().unwrap() = format!("{a}\n{b}\n{c}");
        y.data.copy_from_slice(a.data);
        Ok(())
    });
    let layouts = ", operand_layout_constraints={f32[2,2]{0,1}, f32[2,2]{1,0}, f32[2,2]{1,0}}";
    let executable = compile(&registry, "f32[2,2]", "f32[2,2]{1,0} custom-call(x, x, x)", layouts).unwrap();
    assert_eq!(values(&executable), [1.0, 3.0, 2.0, 4.0]);
    let expected = "StridedMemrefView: dtype: f32 sizes: [2, 2] strides: [1, 2]\n\
        MemrefView: dtype: f32 sizes: [2, 2]\nFlatMemrefView: dtype: f32 size_in_bytes: 16";
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn operands_and_results_can_be_variadic() {
    let mut registry = Registry::empty();
    registry.register("f", &[], |operands: RemainingOperands, results: RemainingResults| {
        operands.zip(results).for_each(|(from, to)| to.data.copy_from_slice(from.data));
        Ok(())
    });
    let results = run(&compile(&registry, "f32[2,2]", "(f32[4], (f32[1,4])) custom-call(x, x)", "").unwrap()).unwrap();
    assert_eq!(
        results.iter().map(|result| result.as_slice::<f32>().unwrap()).collect::<Vec<_>>(),
        [[1.0, 2.0, 3.0, 4.0]; 2]
    );
}

#[test]
fn an_aliased_operand_keeps_its_values_while_the_result_is_written() {
    let mut registry = Registry::empty();
    registry.register("f", &[], |x: TensorRef<f32>, mut y: TensorMut<f32>| {
        y.iter_mut().zip(x.iter().rev()).for_each(|(y, x)| *y = *x);
        Ok(())
    });
    assert_eq!(values(&unary(&registry, ", output_to_operand_aliasing={{}: (0, {})}").unwrap()), [4.0, 3.0, 2.0, 1.0]);
}

#[test]
fn state_lasts_as_long_as_the_executable() {
    let (mut registry, alive) = (Registry::empty(), Arc::new(()));
    let token = Arc::downgrade(&alive);
    registry.register_with("f", move |site| {
        let state = (AtomicI32::new(site.attribute("start")?), token.upgrade());
        Ok(move |mut y: TensorInPlace<f32>| {
            let (count, _) = &state;
            y[0] = count.fetch_add(1, Ordering::Relaxed) as f32;
            Ok(())
        })
    });
    let executable = unary(&registry, ", backend_config={start = 7 : i32}").unwrap();
    assert_eq!((values(&executable)[0], values(&executable)[0], Arc::strong_count(&alive)), (7.0, 8.0, 2));
    drop(executable);
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn an_error_or_a_panic_in_a_loop_ends_that_run_only() {
    let text = r#"
        body {
          i = s32[] parameter(0)
          ROOT next = s32[] custom-call(i), custom_call_target="step", api_version=API_VERSION_TYPED_FFI
        }
        condition {
          i = s32[] parameter(0)
          ROOT more = pred[] compare(i, s32[] constant(0)), direction=NE
        }
        ENTRY main {
          ROOT end = s32[] while(s32[] parameter(0)), condition=condition, body=body
        }"#;
    let mut registry = Registry::empty();
    registry.register("step", &[], |mut i: TensorInPlace<i32>| {
        i[0] -= 1;
        assert_ne!(i[0], 200, "two hundred");
        if i[0] == 100 { Err("one hundred".into()) } else { Ok(()) }
    });
    let executable =
        Program::new("loop.hlo", text).compile(&CompileOptions { registry, ..Default::default() }).unwrap();
    let run =
        |start: i32| executable.run(&[ArrayRef::from_slice(&[start], &[]).unwrap()]).map_err(|error| error.to_string());
    assert!(run(250).unwrap_err().contains("two hundred"));
    assert!(run(150).unwrap_err().contains("custom call `step` failed: one hundred"));
    assert_eq!(run(50).unwrap()[0].as_slice::<i32>().unwrap(), [0]);
}

/// Counts each thread's allocations.
struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_call_allocates_nothing() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/handlers.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lit/ffi/Inputs/handlers.c");
    assert!(
        std::process::Command::new("cc").args(["-shared", "-fPIC", "-o", path, source]).status().unwrap().success()
    );
    let (mut in_rust, mut in_c) = (Registry::empty(), Registry::empty());
    in_rust.register("scale", &["by"], scale);
    // SAFETY: the library is ours.
    in_c.add_library(unsafe { Library::open(path) }.unwrap());
    for registry in [in_rust, in_c] {
        let shapes = [hlo_bridge::ir::Shape::array(hlo_bridge::ir::ElementType::F32, [1])];
        let call = registry.bind(b"scale", [("by".to_owned(), 2f32.into())].into(), &shapes, &shapes).unwrap();
        let mut value = 1f32;
        let aliased = (&raw mut value).cast::<u8>();
        // SAFETY: the operand and the result are the same `f32`.
        let double = || unsafe { call.invoke(&[aliased], &[aliased], Run::new(1)) }.unwrap();
        double();
        let before = ALLOCATIONS.get();
        (0..9).for_each(|_| double());
        assert_eq!((ALLOCATIONS.get() - before, value), (0, 1024.0));
    }
}
