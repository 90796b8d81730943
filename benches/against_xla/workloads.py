"""The programs to time: short JAX functions, each with its arguments."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, nn

Program = tuple[Callable[..., Any], list[Any]]
WORKLOADS: dict[str, Callable[[], Program]] = {}
_random = np.random.default_rng(0)


def register(name: str, make: Callable[[], Program]) -> None:
    def seeded() -> Program:
        _random.bit_generator.state = np.random.default_rng(0).bit_generator.state
        return make()

    WORKLOADS[name] = seeded


def workload(make: Callable[[], Program]) -> Callable[[], Program]:
    register(f"programs/{make.__name__}", make)
    return make


def normal(*shape: int, dtype: str = "float32") -> Any:
    return _random.standard_normal(shape).astype(dtype)


def weights(*shape: int) -> Any:
    """Scaled so that a layer keeps the size of its input."""
    return normal(*shape) / np.float32(np.prod(shape[:-1]) ** 0.5)


def integers(low: int, high: int, *shape: int, dtype: str = "int32") -> Any:
    return _random.integers(low, high, shape).astype(dtype)


def block_weights(width: int) -> list[Any]:
    return [weights(width, 3 * width), weights(width, width), weights(width, 4 * width), weights(4 * width, width)]


def block(x: Array, layer: list[Array]) -> Array:
    mix, merge, up, down = layer
    heads = (part.reshape(*x.shape[:-1], 6, -1) for part in jnp.split(nn.standardize(x) @ mix, 3, -1))
    x = x + nn.dot_product_attention(*heads, is_causal=True).reshape(x.shape) @ merge
    return x + nn.gelu(nn.standardize(x) @ up) @ down


def descend(loss: Callable[..., Array]) -> Callable[..., Any]:
    """One step of gradient descent on the first argument."""

    def step(parameters: Any, *data: Array) -> Any:
        return jax.tree.map(lambda old, slope: old - 0.01 * slope, parameters, jax.grad(loss)(parameters, *data))

    return step


def convolve(x: Array, kernel: Array, groups: int = 1) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout, feature_group_count=groups)


def classify(kernels: list[Array], x: Array) -> Array:
    for kernel in kernels:
        x = lax.reduce_window(nn.relu(convolve(x, kernel)), -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return x.mean((1, 2))


# Models


@workload
def transformer_block() -> Program:
    return block, [normal(3, 197, 384), block_weights(384)]


@workload
def deep_transformer_training() -> Program:
    def loss(layers: list[list[Array]], x: Array) -> Array:
        for layer in layers:
            x = block(x, layer)
        return jnp.square(x).mean()

    return descend(loss), [[block_weights(48) for _ in range(24)], normal(2, 33, 48)]


@workload
def token_decoding() -> Program:
    def decode(x: Array, keys: Array, values: Array, vocabulary: Array) -> Any:
        scores = nn.softmax(jnp.einsum("hd,htd->ht", x, keys) / 8)
        return lax.top_k(jnp.einsum("ht,htd->hd", scores, values).ravel() @ vocabulary, 5)[0]

    return decode, [normal(12, 64), normal(12, 777, 64), normal(12, 777, 64), weights(768, 9001)]


@workload
def cnn_inference() -> Program:
    return classify, [[weights(3, 3, a, b) for a, b in [(3, 24), (24, 48), (48, 96)]], normal(6, 75, 75, 3)]


@workload
def cnn_training() -> Program:
    step = descend(lambda kernels, x: jnp.square(classify(kernels, x)).mean())
    return step, [[weights(3, 3, a, b) for a, b in [(1, 20), (20, 40)]], normal(24, 28, 28, 1)]


@workload
def mlp_training() -> Program:
    def loss(layers: list[Array], x: Array, labels: Array) -> Array:
        for layer in layers[:-1]:
            x = jnp.tanh(x @ layer)
        return -jnp.take_along_axis(nn.log_softmax(x @ layers[-1]), labels[:, None], 1).mean()

    layers = [weights(784, 300), weights(300, 100), weights(100, 10)]
    return descend(loss), [layers, normal(250, 784), integers(0, 10, 250)]


@workload
def embedded_weights() -> Program:
    first, second = weights(600, 900), weights(900, 300)
    return lambda x: nn.silu(x @ first) @ second, [normal(5, 600)]


@workload
def gated_recurrence() -> Program:
    def run(inputs: Array, mix: Array) -> Any:
        def cell(state: Array, x: Array) -> tuple[Array, Array]:
            gate, update = jnp.split(jnp.concatenate([state, x], -1) @ mix, 2, -1)
            state = state + nn.sigmoid(gate) * (jnp.tanh(update) - state)
            return state, state

        return lax.scan(cell, jnp.zeros_like(inputs[0]), inputs)[1]

    return run, [normal(300, 4, 72), weights(144, 144)]


# Science


@workload
def conjugate_gradient_f64() -> Program:
    def solve(b: Array) -> Any:
        return jax.scipy.sparse.linalg.cg(lambda x: 2.1 * x - jnp.roll(x, 1) - jnp.roll(x, -1), b, tol=1e-10)[0]

    return solve, [normal(50_001, dtype="float64")]


@workload
def heat_stencil() -> Program:
    def step(_: int, u: Array) -> Array:
        return u.at[1:-1, 1:-1].set((u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4)

    return lambda u: lax.fori_loop(0, 40, step, u), [normal(301, 403)]


@workload
def pendulum_f64() -> Program:
    def step(_: int, state: Array) -> Array:
        speed = state[1] - 1e-3 * jnp.sin(state[0])
        return jnp.stack([state[0] + 1e-3 * speed, speed])

    return lambda state: lax.fori_loop(0, 20_000, step, state), [normal(2, dtype="float64")]


@workload
def gravity() -> Program:
    def pull(places: Array) -> Array:
        gaps = places[None] - places[:, None]
        return (gaps * lax.rsqrt(jnp.square(gaps).sum(-1, keepdims=True) + 0.01) ** 3).sum(1)

    return pull, [normal(1100, 3)]


@workload
def cholesky_solve_f64() -> Program:
    def solve(a: Array, b: Array) -> Any:
        return jax.scipy.linalg.cho_solve((jnp.linalg.cholesky(a @ a.T + 100 * jnp.eye(len(a))), True), b)

    return solve, [normal(333, 333, dtype="float64"), normal(333, 7, dtype="float64")]


@workload
def spectrogram() -> Program:
    return lambda frames: jnp.abs(jnp.fft.rfft(frames * jnp.hanning(400).astype("float32"))), [normal(2000, 400)]


@workload
def monte_carlo() -> Program:
    def price(seed: Array) -> Array:
        steps = jax.random.normal(jax.random.key(seed), (20_000, 50), "float32")
        return nn.relu(jnp.exp(0.03 * steps.sum(1)) - 1).mean()

    return price, [np.uint32(7)]


# Kernels


@workload
def matmul() -> Program:
    return jnp.matmul, [normal(701, 517), normal(517, 903)]


@workload
def matmul_int8() -> Program:
    operands = [integers(-127, 128, *shape, dtype="int8") for shape in [(200, 640), (640, 330)]]
    return lambda a, b: jnp.matmul(a, b, preferred_element_type="int32"), operands


@workload
def small_matmuls() -> Program:
    return jnp.matmul, [normal(20_000, 5, 7), normal(20_000, 7, 3)]


@workload
def depthwise_convolution() -> Program:
    return lambda x, kernel: convolve(x, kernel, 72), [normal(2, 57, 57, 72), normal(5, 5, 1, 72)]


@workload
def softmax() -> Program:
    return nn.softmax, [normal(1500, 1001)]


@workload
def column_statistics() -> Program:
    return lambda x: (x.mean(0), x.var(0), x.argmax(0)), [normal(5003, 301)]


@workload
def transpose() -> Program:
    return lambda x: x.transpose(2, 0, 1), [normal(130, 150, 110)]


@workload
def running_sum() -> Program:
    return lambda x: jnp.cumsum(x, 1), [normal(90, 10_007)]


@workload
def running_log_sum() -> Program:
    return lambda x: lax.cumlogsumexp(x, 1), [normal(30, 4001)]


@workload
def log_gamma() -> Program:
    return lax.lgamma, [normal(300_007) * 5]


@workload
def symmetric_eigenvectors() -> Program:
    def absolute(x: Array) -> Array:
        values, vectors = jnp.linalg.eigh(x + x.T)
        return vectors * abs(values) @ vectors.T

    return absolute, [normal(170, 170)]


@workload
def argsort() -> Program:
    return jnp.argsort, [normal(60, 5000)]


@workload
def histogram() -> Program:
    return lambda values: jnp.bincount(values, length=1000), [integers(0, 1000, 1_000_003)]


@workload
def embedding_bag() -> Program:
    return lambda table, ids: table[ids].sum(1), [normal(30_000, 48), integers(0, 30_000, 2000, 25)]
