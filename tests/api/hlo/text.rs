//! Text as people have it, the print options, and the pieces that parse alone.

use super::parse;
use hlo_bridge::diagnostic::Position;
use hlo_bridge::hlo::{self, PrintOptions, Sharding};
use hlo_bridge::ir::Shape;
use hlo_bridge::ir::op::{ConvolutionDims, PaddingDimension, WindowDimension};
use pretty_assertions::assert_eq;

const MODULE: &str = r#"HloModule m

twice {
  p = s32[11] parameter(0)
  ROOT sum = s32[11] add(p, p), backend_config={
    "note": "x.cc:1] y"
  }
}

ENTRY main {
  c = s32[11] constant({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}), metadata={op_name="w[0] x"}
  ROOT out = s32[11] call(c), to_apply=twice, control-predecessors={c}
}
"#;

const LOG_PREFIXES: [&str; 3] = [
    "I0102 03:04:05.678901   42 service.cc:7] ",
    "W0000 00:00:1700000000.678901   42 service.cc:7] ",
    "2024-01-02 03:04:05.678901: I some/path/service.cc:7] ",
];

fn logged(text: &str, prefix: &str) -> String {
    text.lines().map(|line| format!("{}\n", format!("{prefix}{line}").trim_end())).collect()
}

#[test]
fn a_module_is_the_same_however_it_was_saved() {
    let mut copies = LOG_PREFIXES.map(|prefix| logged(MODULE, prefix)).to_vec();
    copies.extend([format!("{}{MODULE}", LOG_PREFIXES[0]), MODULE.into()]);
    for copy in copies {
        assert_eq!(parse(&copy), parse(MODULE));
        assert_eq!(parse(&format!("\u{feff}{}", copy.replace('\n', "\r\n"))), parse(MODULE));
    }
}

#[test]
fn an_error_in_a_log_points_into_the_log() {
    let text = logged(&MODULE.replace("call(c)", "call(gone)"), LOG_PREFIXES[2]);
    let Some(Position::Span(span)) = hlo::parse(&text).unwrap_err().position else { panic!("no span") };
    assert_eq!(&text[span.start..span.end], "gone");
}

#[test]
fn the_short_form_leaves_out_the_notes() {
    let text = parse(MODULE).to_text(&PrintOptions::short());
    let entry = "ENTRY main {\n  c = s32[11]{0} constant({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10})\n  \
        ROOT out = s32[11]{0} call(c), to_apply=twice\n}\n\n";
    assert_eq!(&text[text.find("ENTRY").unwrap()..], entry);
}

#[test]
fn a_canonical_instruction_stands_alone() {
    let module = parse(MODULE);
    let text = module.instruction_text(module.entry, module.entry_computation().root, &PrintOptions::canonical());
    let expected = "s32[11]{0} call(s32[11]{0}), to_apply=\n  {\n    tmp_0 = s32[11]{0} parameter(0)\n    \
        ROOT tmp_1 = s32[11]{0} add(s32[11]{0} tmp_0, s32[11]{0} tmp_0)\n  }";
    assert_eq!(text, expected);
    hlo::verify(&parse(&text)).unwrap();
    assert!(module.to_text(&PrintOptions::canonical()).contains("tmp_0 = s32[11]{0} constant({...})\n"));
}

#[test]
fn options_that_no_proto_holds_survive_in_text() {
    let header = "HloModule m, alias_passthrough_params=true, entry_computation_layout={()->f32[]}, \
        allow_spmd_sharding_propagation_to_output={true,false}, replica_count=2, num_partitions=4";
    assert_eq!(parse(&format!("{header} f {{ c = f32[] constant(0) }}")).to_string().lines().next(), Some(header));
}

#[test]
fn pieces_parse_alone() {
    let shape = "(f32[2,<=3]{0,1:S(1)}, token[])";
    assert_eq!(shape.parse::<Shape>().unwrap().with_layouts(), shape);
    assert_eq!(hlo::parse_shapes("f32[8,3], s32[]").unwrap().len(), 2);
    assert_eq!("{devices=[2,1]<=[2]}".parse::<Sharding>().unwrap().to_string(), "{devices=[2,1]<=[2]}");
    assert_eq!("b?f0_0oi->0bf".parse::<ConvolutionDims>().unwrap().input_spatial[..], [3]);
    assert_eq!(hlo::parse_padding("1_-2_3"), Ok(vec![PaddingDimension { low: 1, high: -2, interior: 3 }]));
    let window = WindowDimension { size: 3, padding_high: 1, ..WindowDimension::default() };
    assert_eq!(hlo::parse_window("{size=3 pad=0_1}"), Ok(vec![window]));
    assert_eq!("f32[2] x".parse::<Shape>().unwrap_err().message, "expects the end of the text, but found `x`");
}
