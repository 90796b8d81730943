/* Sets aside the static constructors of LLVM's back end, for back_end.rs to call. MLIR needs only those of Support. */
SECTIONS {
  .back_end_init : {
    PROVIDE_HIDDEN(BACK_END_INIT_START = .);
    KEEP(*libLLVM*.a:*(EXCLUDE_FILE(*libLLVMSupport.a:*) .init_array))
    PROVIDE_HIDDEN(BACK_END_INIT_END = .);
  }
} INSERT AFTER .init_array;
