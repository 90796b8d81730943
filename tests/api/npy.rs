//! Arrays in each form that NumPy saves, and files that are not arrays.

use hlo_bridge::ir::{ArrayShape, ElementType};
use hlo_bridge::npy::{NpyFile, write_npy, write_npz};
use hlo_bridge::runtime::{Array, ArrayRef};
use pretty_assertions::assert_eq;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

fn npy(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {dtype}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn compressed(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn load(file: &[u8], index: usize, element: ElementType) -> Result<Array, String> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let path = format!("{}/{}.npy", env!("CARGO_TARGET_TMPDIR"), COUNT.fetch_add(1, Ordering::Relaxed));
    std::fs::write(&path, file).unwrap();
    NpyFile::open(path).and_then(|mut file| file.read(index, element)).map_err(|error| error.cause.to_string())
}

#[test]
fn each_form_gives_the_logical_array() {
    use ElementType::*;
    let column_major = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    let cases: [(Vec<u8>, ElementType, &str, &[u8]); 9] = [
        (npy("'|u1'", "True", "(2, 3, 2)", &column_major), U8, "u8[2,3,2]", &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]),
        (npy("'>i2'", "False", "(2,)", &[1, 2, 3, 4]), S16, "s16[2]", &[2, 1, 4, 3]),
        (npy("'>c8'", "False", "()", &[1, 2, 3, 4, 5, 6, 7, 8]), C64, "c64[]", &[4, 3, 2, 1, 8, 7, 6, 5]),
        (npy("'<f4'", "True", "(3, 0)", &[]), F32, "f32[3,0]", &[]),
        (npy("'|b1'", "False", "(2,)", &[0, 255]), Pred, "pred[2]", &[0, 1]),
        (npy("'<V2'", "False", "(1,)", &[1, 2]), BF16, "bf16[1]", &[1, 2]),
        (npy("'|V1'", "False", "(1,)", &[0xff]), S4, "s4[1]", &[0x0f]),
        (npy("'<f1'", "False", "(1,)", &[0x3c]), F8E5M2, "f8e5m2[1]", &[0x3c]),
        (compressed(&[("arr_0.npy", &npy("'|i1'", "False", "(1,)", &[7]))]), S8, "s8[1]", &[7]),
    ];
    for (file, element, shape, bytes) in cases {
        let array = load(&file, 0, element).unwrap();
        assert_eq!((array.shape().to_string().as_str(), array.bytes()), (shape, bytes));
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = npy("'<f4'", "False", "(1,)", &[0; 4]);
    for (file, cause) in [
        (b"1,2,3\n".to_vec(), "expected an .npy or .npz"),
        (npy("'|O'", "False", "(1,)", &[]), "Python objects"),
        (npy("[('a', '<f4')]", "False", "(1,)", &[0; 4]), "structured dtype"),
        (npy("'<f4'", "False", "(-1,)", &[]), "damaged"),
        (npy("'<f8'", "False", "(1,)", &[0; 8]), "f64[1] cannot be read as f32"),
        (npy("'<f4'", "False", "(2,)", &[0; 7]), "the file ends"),
        (npy("'<f4'", "False", "(1000000, 1000000000)", &[]), "needs 4000000000000000 bytes"),
        ([&good[..], &good].concat(), "there is more after"),
        (compressed(&[("weights.npy", &good)]), "there is no arr_0"),
    ] {
        let error = load(&file, 0, ElementType::F32).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn every_type_is_read_as_it_was_written() {
    let arrays = ElementType::ALL.iter().map(|&element| Array::random(ArrayShape::new(element, [2, 3]), 1).unwrap());
    let arrays: Vec<_> = arrays.collect();
    let mut file = Vec::new();
    write_npz(&arrays.iter().map(Array::view).collect::<Vec<_>>(), &mut file).unwrap();
    for (index, array) in arrays.iter().enumerate() {
        assert_eq!(load(&file, index, array.shape().element).unwrap().bytes(), array.bytes());
    }
}

#[test]
fn the_data_of_a_written_file_is_aligned() {
    let mut file = Vec::new();
    write_npy(&ArrayRef::from_slice(&[1i16, 2], &[2]).unwrap(), &mut file).unwrap();
    assert_eq!(
        file[10..].split(|&byte| byte == b'}').next().unwrap(),
        b"{'descr': '<i2', 'fortran_order': False, 'shape': (2,), "
    );
    assert_eq!(file[127..], [b'\n', 1, 0, 2, 0]);
}
