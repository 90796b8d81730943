//! What code generation needs to know about the machine.

/// The machine that code is tuned for, and whether to tune at all.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub vector_bytes: i64,
    pub vector_registers: i64,
    pub threads: usize,
    /// Without this, each op is a scalar loop of its own: the oracle for the fast route.
    pub optimize: bool,
}

impl Target {
    /// The bytes of a core's own cache that a kernel can count on.
    pub const CACHE_BYTES: i64 = 256 << 10;

    /// How many vectors wide a product's tile of accumulators is, unless it has few rows.
    pub const PRODUCT_VECTORS: i64 = 2;

    pub fn host(threads: usize, optimize: bool) -> Self {
        let (vector_bytes, vector_registers) = vector_unit();
        Self { vector_bytes, vector_registers, threads: threads.max(1), optimize }
    }

    /// How many rows high a product's tile of accumulators can be, if it is this many vectors wide.
    pub fn product_rows(&self, vectors: i64) -> i64 {
        (self.vector_registers * 3 / 4 / vectors).min(12)
    }
}

#[cfg(target_arch = "x86_64")]
fn vector_unit() -> (i64, i64) {
    if is_x86_feature_detected!("avx512bw") {
        (64, 32)
    } else if is_x86_feature_detected!("avx") {
        (32, 16)
    } else {
        (16, 16)
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn vector_unit() -> (i64, i64) {
    (16, 32)
}

/// The bits of the narrowest element that one instruction loads under a mask.
pub fn masked_load_bits() -> u32 {
    if vector_unit().0 == 64 { 8 } else { 32 }
}

/// The most lanes in which one instruction adds four products of bytes to each, or zero.
pub fn byte_dot_lanes() -> i64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vnni") {
        return 16;
    } else if is_x86_feature_detected!("avxvnni") {
        return 8;
    }
    0
}

/// The host's extensions that generated code can use, as LLVM names them.
///
/// LLVM takes a millisecond to work out what the host's whole list implies, so this has none that it can do without.
#[cfg(target_arch = "x86_64")]
pub fn features() -> String {
    macro_rules! detected {
        ($($name:tt)*) => { [$((is_x86_feature_detected!($name), concat!("+", $name))),*] };
    }
    let features = detected!(
        "popcnt" "lzcnt" "bmi1" "bmi2" "movbe" "sse4.2" "avx" "avx2" "fma" "f16c" "avxvnni" "gfni"
        "avx512bw" "avx512cd" "avx512dq" "avx512vl" "avx512vbmi" "avx512vnni" "avx512vpopcntdq"
    );
    let present: Vec<_> = features.iter().filter(|(is_present, _)| *is_present).map(|&(_, name)| name).collect();
    present.join(",").replace("bmi1", "bmi")
}
