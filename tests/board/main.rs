//! `matchwire selftest`, in simulation and on pseudo-terminals with all sorts at their far end.

#[path = "../support/mod.rs"]
mod support;

use matchwire_board::SimulatedBoard;
use matchwire_serial::frame;
use matchwire_spec::COMMAND_RING_PAGE;
use matchwire_spec::bridge::{Action, BridgeRequest, FLAG, REQUEST_BYTES, VERSION, Verdict};
use serialport::{SerialPort, TTYPort};
use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;
use support::{Finished, matchwire, scratch};

/// A child that inherited a far end would keep that line from ever being unplugged.
static FORKING: Mutex<()> = Mutex::new(());

/// A pseudo-terminal: its far end, and the device that stays usable while the third is kept.
fn terminal() -> (TTYPort, String, TTYPort) {
    let _alone = FORKING.lock().unwrap();
    let (far, near) = TTYPort::pair().unwrap();
    // Unlike the original, a clone is closed by exec.
    (far.try_clone_native().unwrap(), near.name().unwrap(), near)
}

fn finish(command: &mut Command) -> Finished {
    let alone = FORKING.lock().unwrap();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(alone);
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { command: format!("{command:?}"), status: status.code(), stdout, stderr }
}

fn selftest(device: impl AsRef<Path>) -> Finished {
    finish(matchwire().args(["selftest", "--port"]).arg(device.as_ref()))
}

/// Runs the command, and meanwhile calls `serve` with the far end again and again.
fn selftest_against(mut serve: impl FnMut(&mut TTYPort)) -> Finished {
    let (mut far, device, _near) = terminal();
    thread::scope(|scope| {
        let command = scope.spawn(|| selftest(&device));
        while !command.is_finished() {
            serve(&mut far);
        }
        command.join().unwrap()
    })
}

/// Runs the command against something that gives a reply to each frame.
fn selftest_answered_by(mut answer: impl FnMut(Vec<u8>) -> Vec<u8>) -> Finished {
    let mut request = Vec::new();
    selftest_against(|far| {
        let mut byte = [0];
        request.extend(far.read_exact(&mut byte).map(|()| byte[0]));
        if let [FLAG, _, .., FLAG] = request[..] {
            far.write_all(&answer(std::mem::take(&mut request))).unwrap();
        }
    })
}

/// What the board says until it has ended a frame or fallen silent.
fn ask(board: &mut SimulatedBoard, request: &[u8]) -> Vec<u8> {
    board.write_all(request).unwrap();
    let (mut reply, mut byte) = (Vec::new(), [0]);
    while !matches!(reply[..], [FLAG, _, .., FLAG]) && board.read_exact(&mut byte).is_ok() {
        reply.extend(byte);
    }
    reply
}

fn header(request: &[u8]) -> BridgeRequest {
    let mut word = [0; 8];
    word[..REQUEST_BYTES].copy_from_slice(&frame::decode(request).unwrap()[..REQUEST_BYTES]);
    BridgeRequest::decode([u64::from_le_bytes(word), 0, 0, 0]).unwrap()
}

fn reply(verdict: Verdict) -> Vec<u8> {
    frame::encode(&[VERSION, verdict as u8])
}

#[track_caller]
fn assert_passed(finished: Finished) {
    let stdout = finished.succeeded().stdout;
    for check in ["ping-pong", "wildcard", "unexpected", "eager", "rendezvous", "allreduce"] {
        assert!(stdout.contains(&format!("ok  {check}")), "{stdout}");
    }
    assert!(stdout.lines().last().unwrap().starts_with("passed"), "{stdout}");
}

#[test]
fn it_passes_in_simulation() {
    assert_passed(finish(matchwire().args(["selftest", "--simulate"])));
}

#[test]
fn it_loads_and_runs_a_handler_where_there_is_a_core() {
    let run = finish(matchwire().args(["selftest", "--simulate", "--handler-core"])).succeeded();
    assert!(run.stdout.contains("a program scaled a message each way on node 0"), "{}", run.stdout);
}

#[test]
fn it_passes_through_a_terminal_after_a_run_that_was_cut_short() {
    let mut board = SimulatedBoard::default();
    let mut frames = 0;
    let cut_short = selftest_answered_by(|request| {
        frames += 1;
        ask(&mut board, if frames < 60 { &request } else { &request[..4] })
    });
    cut_short.ended(124, &["does not answer"]);
    assert_passed(selftest_answered_by(|request| {
        let mut said = ask(&mut board, &request);
        if said == reply(Verdict::Damaged) {
            // That was for the half frame, and the request may have a reply of its own.
            said.extend(ask(&mut board, &[]));
        }
        said
    }));
}

#[test]
fn a_silent_line_is_reported() {
    selftest_answered_by(|_| Vec::new()).ended(124, &["does not answer", "matchwire.bit"]);
}

#[test]
fn a_flipped_or_lost_byte_is_reported_in_either_direction() {
    let flip: fn(&mut Vec<u8>) = |frame| frame[3] ^= 0x10;
    let lose: fn(&mut Vec<u8>) = |frame| _ = frame.remove(3);
    for (damage, of_request) in [(flip, true), (flip, false), (lose, true), (lose, false)] {
        let mut board = SimulatedBoard::default();
        let mut frames = 0;
        let finished = selftest_answered_by(|mut request| {
            frames += 1;
            if frames == 40 && of_request {
                damage(&mut request);
            }
            let mut reply = ask(&mut board, &request);
            if frames == 40 && !of_request {
                damage(&mut reply);
            }
            reply
        });
        assert!(!finished.ended(1, &["noisy", "cable"]).stdout.contains("passed"));
        assert_eq!(frames, 40, "nothing is sent after a failure");
    }
}

#[test]
fn endless_garbage_is_reported_however_slowly_it_comes() {
    for (garbage, pause_ms) in [(&[FLAG; 16][..], 1), (b"login: ~", 1), (b"?", 200)] {
        let finished = selftest_against(|far| {
            // Once the command has stopped reading, this may time out.
            let _ = far.write_all(garbage);
            thread::sleep(Duration::from_millis(pause_ms));
        });
        finished.ended(1, &["noisy"]);
    }
}

#[test]
fn an_echo_or_another_version_is_named() {
    selftest_answered_by(|request| request).ended(1, &["only echoes"]);
    selftest_answered_by(|_| frame::encode(&[VERSION + 1, Verdict::WrongVersion as u8]))
        .ended(1, &["version 2, not 1", "matchwire synth"]);
}

#[test]
fn a_card_that_never_answers_is_reported() {
    let deaf = selftest_answered_by(|request| match header(&request).action {
        Action::Reset => reply(Verdict::Done),
        _ => reply(Verdict::Unanswered),
    });
    deaf.ended(124, &["set-up failed", "card 0 does not answer"]);

    let mut board = SimulatedBoard::default();
    let idle = selftest_answered_by(|request| match header(&request) {
        BridgeRequest { memory: false, offset, .. } if u32::from(offset) >= COMMAND_RING_PAGE => {
            reply(Verdict::Done)
        }
        _ => ask(&mut board, &request),
    });
    idle.ended(124, &["ping-pong failed", "card 1 never gave the completion"]);
}

#[test]
fn a_wrong_byte_is_reported() {
    let mut board = SimulatedBoard::default();
    let finished = selftest_answered_by(|request| {
        let mut body = frame::decode(&ask(&mut board, &request)).unwrap();
        if let Some(at) = body.windows(4).position(|bytes| bytes == b"ping") {
            body[at + 4] = 0;
        }
        frame::encode(&body)
    });
    finished.ended(1, &["ping-pong failed", "guard byte at 4"]);
}

#[test]
fn a_line_that_is_unplugged_is_reported() {
    let (mut far, device, _near) = terminal();
    thread::scope(|scope| {
        let command = scope.spawn(|| selftest(&device));
        while far.read_exact(&mut [0]).is_err() && !command.is_finished() {}
        drop(far);
        command.join().unwrap().ended(1, &["line was lost"]);
    });
}

#[test]
fn a_wrong_device_is_refused_and_left_alone() {
    let folder = scratch();
    let file = folder.path().join("notes");
    selftest(&file).ended(2, &["no such device", "/dev/serial/by-id"]);
    fs::write(&file, "kept").unwrap();
    selftest(&file).ended(2, &["not a serial port"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "kept");
    selftest(folder.path()).ended(2, &["not a serial port"]);

    let (_far, device, _near) = terminal();
    let _user = matchwire_serial::open(device.as_ref()).unwrap();
    selftest(&device).ended(2, &["another program"]);

    finish(matchwire().arg("selftest")).ended(2, &["--port", "--simulate"]);
    finish(matchwire().args(["selftest", "--simulate", "--port", &device])).ended(2, &["cannot"]);
}

#[test]
fn a_device_without_permission_is_refused() {
    let (_far, device, _near) = terminal();
    fs::set_permissions(&device, Permissions::from_mode(0o000)).unwrap();
    // Root may open anything, so it runs a copy of the command as nobody.
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    let copy = folder.path().join("matchwire");
    finish(Command::new("install").arg(env!("CARGO_BIN_EXE_matchwire")).arg(&copy)).succeeded();
    let mut command = Command::new(copy);
    if nix::unistd::geteuid().is_root() {
        command.uid(65534);
    }
    finish(command.args(["selftest", "--port", &device])).ended(2, &["permission", "dialout"]);
}
