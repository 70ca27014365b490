//! The bridge to Verilator: pins, clocking and waveforms.

use matchwire_cosim::Model;
use matchwire_cosim::designs::{SLICE, Slice};
use matchwire_rtl::Switch;
use matchwire_verilated::Wave;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

#[test]
fn a_value_is_cut_or_padded_to_its_port() {
    let mut model = Model::new(&SLICE, "slice");
    let (valid, data) = (model.pin("push_valid"), model.pin("push_data"));
    model.set(valid, 0xff_u8);
    assert_eq!(model.get(valid), 1);
    model.set_bytes(data, &[0xff; 20]);
    assert_eq!(model.bytes(data), [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1]);
    model.set(data, 0x0201_u16);
    assert_eq!(model.bytes(data), [1, 2, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn each_tick_is_one_edge_and_eval_is_none() {
    let mut slice = Slice::new("slice");
    slice.set_push_valid(true);
    slice.eval();
    assert_eq!((slice.pop_valid(), slice.push_ready()), (false, true));
    slice.tick();
    assert_eq!((slice.pop_valid(), slice.push_ready()), (true, true));
    slice.tick();
    assert_eq!((slice.pop_valid(), slice.push_ready()), (true, false));
    slice.reset();
    assert_eq!((slice.pop_valid(), slice.push_ready()), (false, true));
}

#[test]
fn one_wave_shows_several_models_under_their_names() {
    let mut switch = Switch::new(matchwire_presets::ecp5());
    let other = Model::new(switch.model.design(), "other");
    let path = scratch("two_models.vcd");
    let mut wave = Wave::create(&path, [&switch.model, &other]).unwrap();
    wave.dump(0, [&switch.model, &other]);
    switch.store(0, 0b1011);
    wave.dump(4000, [&switch.model, &other]);
    drop(wave);

    let text = fs::read_to_string(path).unwrap();
    for part in ["$timescale 1ps", "$scope module switch ", "$scope module other "] {
        assert!(text.contains(part), "no {part}");
    }
    assert!(text.split_once("\n#4000\n").unwrap().1.contains("1011 "));
}

#[test]
fn a_wave_that_cannot_be_written_says_why() {
    let model = Model::new(&SLICE, "slice");
    let error = Wave::create(&scratch("missing/wave.vcd"), [&model]).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    let error = Wave::create(&scratch("untraced.vcd"), [&model]).err().unwrap();
    assert_eq!(error.to_string(), "slice was built without tracing");
}
