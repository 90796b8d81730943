//! LLVM's static constructors take as long as a small conversion, so `back_end.ld` keeps them from running at start.

/// Runs them. Nothing in `codegen` may be called before this.
pub fn start() {
    #[cfg(defers_back_end)]
    {
        type Constructor = extern "C" fn();
        unsafe extern "C" {
            static BACK_END_INIT_START: [Constructor; 0];
            static BACK_END_INIT_END: [Constructor; 0];
        }
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: the linker put the constructors between the two symbols, in their order.
        ONCE.call_once(|| unsafe {
            let [start, end] =
                [&raw const BACK_END_INIT_START, &raw const BACK_END_INIT_END].map(<*const _>::expose_provenance);
            let first = std::ptr::with_exposed_provenance::<Constructor>(start);
            std::slice::from_raw_parts(first, (end - start) / size_of::<Constructor>()).iter().for_each(|it| it());
        });
    }
}
