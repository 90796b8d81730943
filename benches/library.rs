//! Times each step of the library on a small module and a large one: `cargo bench [FILTER]`.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use hlo_bridge::bridge::{self, ImportOptions};
use hlo_bridge::ir::{ArrayShape, ElementType};
use hlo_bridge::runtime::{Array, ArrayMut, ArrayRef};
use hlo_bridge::{Program, ffi, hlo, mlir, npy, passes};
use melior::pass::PassManager;
use std::fs::File;
use std::time::Duration;

/// A network of ten instructions to a layer.
fn network(layers: usize) -> String {
    let layer = |n| {
        format!(
            r#"  w{n} = f32[64,64] parameter({next})
  zero{n} = f32[] constant(0)
  zeros{n} = f32[8,64] broadcast(zero{n}), dimensions={{}}
  dot{n} = f32[8,64] dot(x{n}, w{n}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}, metadata={{op_name="layer{n}"}}
  relu{n} = f32[8,64] maximum(dot{n}, zeros{n})
  exp{n} = f32[8,64] exponential(relu{n})
  sum{n} = f32[8] reduce(exp{n}, zero{n}), dimensions={{1}}, to_apply=add
  sums{n} = f32[8,64] broadcast(sum{n}), dimensions={{0}}
  share{n} = f32[8,64] divide(exp{n}, sums{n})
  x{next} = f32[8,64] add(x{n}, share{n})
"#,
            next = n + 1
        )
    };
    let add = "add {\n  a = f32[] parameter(0)\n  b = f32[] parameter(1)\n  c = f32[] add(a, b)\n}";
    let body: String = (0..layers).map(layer).collect();
    format!("HloModule network\n{add}\nENTRY main {{\n  x0 = f32[8,64] parameter(0)\n{body}}}\n")
}

fn modules(criterion: &mut Criterion) {
    for instructions in [100, 20_000] {
        let mut group = criterion.benchmark_group(format!("{instructions} instructions"));
        let text = network(instructions / 10);
        let module = hlo::parse(&text).unwrap();
        let (proto, twin) = (hlo::to_proto(&module).unwrap(), module.clone());
        group.bench_function("parse HLO", |it| it.iter(|| hlo::parse(&text).unwrap()));
        group.bench_function("print HLO", |it| it.iter(|| module.to_string()));
        group.bench_function("read proto", |it| it.iter(|| hlo::from_proto(&proto).unwrap()));
        group.bench_function("write proto", |it| it.iter(|| hlo::to_proto(&module).unwrap()));
        group.bench_function("verify HLO", |it| it.iter(|| hlo::verify(&module).unwrap()));
        group.bench_function("compare", |it| it.iter(|| assert!(module.identical(&twin))));
        group.bench_function("clone", |it| it.iter(|| module.clone()));

        let context = mlir::context();
        let import =
            |dialect| bridge::import(&context, &module, &ImportOptions { dialect, ..Default::default() }).unwrap();
        for (name, dialect) in [("StableHLO", mlir::Dialect::Stablehlo), ("MHLO", mlir::Dialect::Mhlo)] {
            let imported = import(dialect);
            group.bench_function(format!("import {name}"), |it| it.iter(|| import(dialect)));
            group.bench_function(format!("export {name}"), |it| it.iter(|| bridge::export(&imported).unwrap()));
        }
        let imported = import(mlir::Dialect::Stablehlo);
        group.bench_function("verify MLIR", |it| it.iter(|| passes::verify(&imported).unwrap()));
        for (name, bytecode) in [("MLIR text", false), ("bytecode", true)] {
            let print = || {
                let mut bytes = Vec::new();
                mlir::print(&imported, mlir::PrintOptions { bytecode, ..Default::default() }, &mut bytes).unwrap();
                bytes
            };
            let bytes = print();
            group.bench_function(format!("write {name}"), |it| it.iter(print));
            group.bench_function(format!("read {name}"), |it| it.iter(|| mlir::parse(&context, &bytes).unwrap()));
        }
        for pass in passes::LIBRARY {
            let manager = PassManager::new(&context);
            manager.add_pass(pass.create());
            group.bench_function(format!("pass {}", pass.name), |it| {
                let run = |module: &mut _| mlir::run_passes(&manager, module).unwrap();
                it.iter_batched_ref(|| import(mlir::Dialect::Stablehlo), run, BatchSize::PerIteration);
            });
        }
    }
}

fn calls(criterion: &mut Criterion) {
    let context = mlir::context();
    let entries: Vec<String> = (0..16).map(|n| format!("a{n} = {n} : i32")).collect();
    let dictionary = mlir::parse_attribute(&context, format!("{{{}}}", entries.join(", ")).as_bytes()).unwrap();
    let dictionary = dictionary.try_into().unwrap();
    criterion
        .bench_function("map of 16 attributes", |it| it.iter(|| ffi::attribute_map(&context, dictionary).unwrap()));

    let program = Program::new("square.hlo", "HloModule m ENTRY e { x = f32[] parameter(0) y = f32[] multiply(x, x) }");
    let (executable, mut result) = (program.compile(&Default::default()).unwrap(), [0f32]);
    let inputs = [ArrayRef::from_slice(&[3f32], &[]).unwrap()];
    let mut outputs = [ArrayMut::from_slice(&mut result, &[]).unwrap()];
    criterion.bench_function("scalar run", |it| it.iter(|| executable.run(&inputs).unwrap()));
    criterion.bench_function("scalar run_into", |it| it.iter(|| executable.run_into(&inputs, &mut outputs).unwrap()));
}

fn files(criterion: &mut Criterion) {
    let path = format!("{}/arrays.npz", env!("CARGO_TARGET_TMPDIR"));
    for kilobytes in [1, 64_000] {
        let array = Array::random(ArrayShape::new(ElementType::F32, [kilobytes, 250]), 0).unwrap();
        let write = || npy::write_npz(&[array.view()], &mut File::create(&path).unwrap()).unwrap();
        let read = || npy::NpyFile::open(&path).unwrap().read(0, ElementType::F32).unwrap();
        write();
        criterion.bench_function(&format!("write {kilobytes} kB of npz"), |it| it.iter(write));
        criterion.bench_function(&format!("read {kilobytes} kB of npz"), |it| it.iter(read));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    targets = modules, calls, files
}
criterion_main!(benches);
