//! Builds the dialects in `dialect/`: TableGen makes their tables, and the C++ compiler a static library.

fn main() {
    println!("cargo::rerun-if-changed=dialect");
    println!("cargo::rustc-check-cfg=cfg(defers_back_end)");
    #[cfg(feature = "mlir")]
    if let Err(error) = dialects::build() {
        println!("cargo::error={error}");
    }
}

#[cfg(feature = "mlir")]
mod dialects {
    use std::error::Error;
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs};

    /// The variable that mlir-sys reads too.
    const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";
    const ADVICE: &str = "hlo-bridge needs LLVM and MLIR 22 and a C++ compiler. On Debian, tools/setup installs them. \
        Elsewhere, set MLIR_SYS_220_PREFIX, TABLEGEN_220_PREFIX and LLVM_SYS_221_PREFIX to the directory that holds \
        their bin, include and lib";

    pub fn build() -> Result<(), String> {
        println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
        compile().map_err(|error| format!("{}. {ADVICE}.", error.to_string().replace('\n', " ")))
    }

    fn compile() -> Result<(), Box<dyn Error>> {
        let bin = env::var_os(PREFIX_VARIABLE).map(|prefix| Path::new(&prefix).join("bin")).unwrap_or_default();
        let llvm_config = |question| output(Command::new(bin.join("llvm-config")).arg(question));
        let version = llvm_config("--version")?;
        if !version.starts_with("22.") {
            return Err(format!("found LLVM {version}").into());
        }
        let (tools, headers) = (llvm_config("--bindir")?, llvm_config("--includedir")?);
        if !Path::new(&headers).join("mlir/IR").is_dir() {
            return Err(format!("{headers} has no MLIR headers").into());
        }
        // The lit tests run LLVM's tools.
        println!("cargo::rustc-env=HLO_BRIDGE_LLVM_TOOLS={tools}");
        // Clippy links nothing.
        if cfg!(clippy) {
            return Ok(());
        }

        let generated = PathBuf::from(env::var("OUT_DIR")?);
        let mut tablegen = Command::new(Path::new(&tools).join("llvm-tblgen"));
        tablegen.args(["-gen-searchable-tables", "-I", "dialect", "-I", &headers, "dialect/Dialects.td"]);
        fs::write(generated.join("Rows.inc"), output(&mut tablegen)? + "\n")?;

        let mut sources =
            fs::read_dir("dialect")?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, std::io::Error>>()?;
        sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
        sources.sort();

        // The flags are the same in every profile, so that a compiler cache serves them all.
        let mut build = cc::Build::new();
        build.cpp(true).std("c++17").opt_level(2).debug(false).force_frame_pointer(false).files(sources);
        build.include(&generated).flags(["-isystem", &headers, "-fno-exceptions", "-Wno-missing-field-initializers"]);
        if llvm_config("--assertion-mode")? == "OFF" {
            build.define("NDEBUG", None);
        }
        if llvm_config("--has-rtti")? == "NO" {
            build.flag("-fno-rtti");
        }
        build.try_compile("hlo_bridge_dialects")?;
        start_up::speed_up(&build, &generated)
    }

    /// Starting a command can take longer than a conversion. `hlo-run` is left as it is, since it loads handlers.
    mod start_up {
        use super::*;

        const SCRIPT: &str = "tools/hlo-opt/back_end.ld";
        const CONVERTERS: [&str; 3] = ["hlo-opt", "hlo-to-mlir", "mlir-to-hlo"];

        pub fn speed_up(build: &cc::Build, generated: &Path) -> Result<(), Box<dyn Error>> {
            let link = |commands: &[&str], argument: &str| {
                commands.iter().for_each(|command| println!("cargo::rustc-link-arg-bin={command}={argument}"))
            };
            let find = |archive: &str| -> Result<_, Box<dyn Error>> {
                let path = output(build.try_get_compiler()?.to_command().arg(format!("-print-file-name={archive}")))?;
                Ok(Path::new(&path).is_absolute().then_some(path))
            };

            // Each shared library takes time to load, so an archive takes its place if there is one.
            let folder = generated.join("static");
            fs::create_dir_all(&folder)?;
            for (shared, archive) in [("libstdc++.a", "libstdc++.a"), ("libgcc_s.a", "libgcc_eh.a")] {
                if let Some(path) = find(archive)? {
                    fs::write(folder.join(shared), format!("INPUT(\"{path}\" -lgcc)"))?;
                }
            }
            link(&CONVERTERS, &format!("-L{}", folder.display()));
            if !has_usual_linker() {
                return Ok(());
            }
            for path in [find("libz.a")?, find("libzstd.a")?].into_iter().flatten() {
                link(&["hlo-opt"], &format!("-Wl,--whole-archive,{path},--no-whole-archive"));
            }
            // At a fixed address, the tables of C++ classes need no relocating.
            link(&CONVERTERS, "-no-pie");
            link(&["hlo-opt"], &format!("-Wl,-T,{}/{SCRIPT}", env::var("CARGO_MANIFEST_DIR")?));
            println!("cargo::rerun-if-changed={SCRIPT}");
            println!("cargo::rustc-cfg=defers_back_end");
            Ok(())
        }

        /// Whether it is GNU's or Rust's own, on Linux. Some others read no linker scripts.
        fn has_usual_linker() -> bool {
            let variable = |name| env::var(name).unwrap_or_default();
            variable("TARGET").ends_with("-linux-gnu")
                && variable("RUSTC_LINKER").is_empty()
                && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link")
        }
    }

    fn output(command: &mut Command) -> Result<String, Box<dyn Error>> {
        let program = command.get_program().display().to_string();
        let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
        if !output.status.success() {
            return Err(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }
}
