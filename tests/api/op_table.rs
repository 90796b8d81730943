//! The manual's tables of ops and passes list what the library has.

use hlo_bridge::ir::Op;
use pretty_assertions::assert_eq;
use std::collections::BTreeSet;

#[test]
fn the_page_of_ops_has_one_row_for_each() {
    let rows = include_str!("../../docs/ops.md").lines().filter(|line| line.starts_with('|')).skip(2);
    let names = |row: &'static str| {
        let mut cells = row.split('|').skip(1).map(|cell| cell.trim().trim_matches('`'));
        (cells.next().unwrap(), cells.next().unwrap())
    };
    let listed: BTreeSet<_> = rows.map(names).collect();
    assert_eq!(listed, Op::all().map(|op| (op.info().hlo, op.info().mlir)).collect());
}

#[cfg(feature = "mlir")]
#[test]
fn the_page_of_passes_names_each() {
    let page = include_str!("../../docs/passes.md");
    for pass in hlo_bridge::passes::LIBRARY {
        assert!(page.contains(&format!("`{}`", pass.name)), "docs/passes.md lacks {}", pass.name);
    }
}
