//! Every way for a run to go wrong ends it at once, with the cause and the right status.

use crate::support::{BACKENDS, Finished, Run, compile, finish, matchwire, scratch};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

fn misbehave(backend: &str, how: &str) -> Finished {
    Run::new(backend, 3, compile("misbehave")).args([how]).finish()
}

#[test]
fn a_deadlock_says_what_each_rank_waits_for() {
    for backend in BACKENDS {
        let account = [
            "deadlock",
            "rank 0 waits in MPI_Recv(source=1, tag=7, comm=MPI_COMM_WORLD)",
            "rank 1 waits in MPI_Recv(source=0, tag=9, comm=MPI_COMM_WORLD)",
            "rank 2 waits in MPI_Finalize",
        ];
        let run = misbehave(backend, "deadlock").ended(124, &account);
        assert_eq!(run.stdout, "rank 0 waits\n", "buffered output is not lost");
    }
}

#[test]
fn collectives_that_do_not_match_are_a_deadlock_that_shows_how() {
    for backend in BACKENDS {
        let mismatched = |how| Run::new(backend, 2, compile("mismatched")).args([how]).finish();
        mismatched("barrier").ended(124, &["0 waits in MPI_Barrier", "1 waits in MPI_Finalize"]);
        let vectors = ["(Sum of 4 bytes as I32, root=0,", "(Sum of 8 bytes as I32, root=1,"];
        mismatched("reduce").ended(124, &vectors);
        let unfinished = "WORLD); its MPI_Ibarrier(comm=MPI_COMM_WORLD) is unfinished\n  rank 1";
        mismatched("nonblocking").ended(124, &[unfinished]);
    }
}

#[test]
fn a_wave_that_would_mislead_or_be_overwritten_is_refused() {
    let folder = scratch();
    let [fst, both] = ["run.fst", "run"].map(|name| folder.path().join(name));
    let run = || Run::new("rtl", 2, compile("counted_by_hand"));
    run().options([Path::new("--wave"), &fst]).finish().ended(2, &["not FST"]);
    let options = [Path::new("--wave"), &both, Path::new("--report"), &both];
    run().options(options).finish().ended(2, &["the same file"]);
}

#[test]
fn a_failing_rank_is_named_and_gives_the_status() {
    for (how, status, message) in [
        ("abort", 42, "rank 1 aborted"),
        ("crash", 139, "rank 1 was killed by signal 11 (SIGSEGV)"),
        ("exit-0", 1, "rank 1 exited with status 0 without calling MPI_Finalize"),
        ("exit-3", 3, "rank 1 exited with status 3 without calling MPI_Finalize"),
        ("no-init", 1, "rank 1 exited with status 0 without calling MPI_Init"),
        ("exit-early", 4, "rank 1 exited with status 4 without calling MPI_Init"),
        ("fail-late", 5, "rank 1 exited with status 5 after MPI_Finalize"),
        ("sleep-forever", 124, "rank 1 reached the limit of 100 simulated days"),
    ] {
        for backend in BACKENDS {
            misbehave(backend, how).ended(status, &[message]);
        }
    }
}

#[test]
fn a_bad_pointer_is_traced_to_its_rank_and_page() {
    for backend in BACKENDS {
        for (how, access) in [("bad-send", "DMA read"), ("bad-receive", "DMA write")] {
            let run = misbehave(backend, how);
            let page = run.stdout.lines().find_map(|line| line.strip_prefix("bad page ")).unwrap();
            let place = format!("{access} at {}", page.strip_suffix("000").unwrap());
            run.ended(139, &["rank 1 gave its card a bad pointer", &place]);
        }
    }
}

#[test]
fn a_failed_run_leaves_no_old_report() {
    let folder = scratch();
    let report = folder.path().join("report.json");
    for (program, status) in [(compile("misbehave"), 42), ("missing".into(), 127)] {
        std::fs::write(&report, "old").unwrap();
        let run = Run::new("model", 2, program).args(["abort"]);
        run.options([Path::new("--report"), &report]).finish().ended(status, &[]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_full_disk_is_reported() {
    for option in ["--report", "--wave"] {
        let run = Run::new("rtl", 2, compile("counted_by_hand")).options([option, "/dev/full"]);
        run.finish().ended(125, &["cannot write", "No space left"]);
    }
}

#[test]
fn a_program_that_cannot_run_is_told_why() {
    let folder = scratch();
    let file = |name: &str| folder.path().join(name);
    std::fs::write(file("main.c"), "int main(void) { return 0; }").unwrap();
    let cc = |arguments: &str| {
        finish(Command::new("cc").current_dir(&folder).args(arguments.split(' '))).succeeded()
    };
    cc("-static -o static main.c");
    cc("-shared -Wl,-soname,libmpi.so -o libmpi.so main.c");
    cc("-o unversioned main.c -Wl,--no-as-needed -L. -lmpi");
    cc("-shared -Wl,-soname,libmpi.so.20 -o libmpi.so main.c");
    cc("-o foreign main.c -L. -Wl,--no-as-needed -lmpi");
    for (name, status, why) in [
        ("missing", 127, "no such program"),
        ("main.c", 126, "not executable"),
        (".", 126, "it is a folder"),
        ("static", 126, "linked statically"),
        ("unversioned", 126, "needs libmpi.so, whose ABI matchwire lacks"),
        ("foreign", 126, "needs libmpi.so.20, whose ABI matchwire lacks"),
    ] {
        Run::new("model", 2, file(name)).finish().ended(status, &[why]);
    }
}

#[test]
fn bad_arguments_are_refused_before_the_run() {
    for (arguments, why) in [
        ("-n 1025", "at most 1024 nodes, not 1025; give -ppn 2 or more"),
        (
            "-n 513 -ppn 2 --preset ecp5 --backend model",
            "at most 256 nodes, not 257; run at most 512 ranks",
        ),
        ("-n 4 -ppn 3 --preset ecp5", "1 to 2, which is ranks_per_card of the ecp5 preset"),
        ("-n 4 -ppn 0", "host.ranks_per_node cannot be `0`"),
        ("-ppn 2", "-ppn does not say how many nodes to fill; give -n"),
        ("-n 257 --preset ecp5", "at most 256 nodes"),
        ("-n 17 --set network.radix=4", "at most 16 nodes"),
        ("-n 2 --set network.radix=4 --set network.oversubscription=4", "less than network.radix"),
        ("-n 0", "1 to 65535 ranks"),
        ("-n 2 --backend fpga", "rtl, model"),
        ("-n 2 --report /no/such/folder/report.json", "there is no folder /no/such/folder"),
        ("-n 2 --report .", "it is a folder"),
        ("-n 2 --backend model --wave wave.vcd", "--wave needs --backend rtl"),
        ("-n 2 --config no-such-file.toml", "no-such-file.toml"),
    ] {
        let run = finish(matchwire().arg("run").args(arguments.split(' ')).args(["echo", "ran"]));
        assert_eq!(run.ended(2, &[why]).stdout, "");
    }
}

#[test]
fn a_job_past_the_machines_limits_is_refused_before_any_rank_starts() {
    for (limit, why) in [
        ("-n 100", "218 open files, but `ulimit -Hn` allows only 100"),
        ("-v 8388608", "MiB of addresses, but `ulimit -v` allows only 8192"),
        // Room for the ranks, but not for the simulator too.
        ("-v 13219840", "MiB of addresses, but `ulimit -v` allows only 12910"),
    ] {
        let script = format!("ulimit {limit} && exec \"$0\" run --backend model -n 200 echo ran");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_matchwire")]);
        let run = finish(shell.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")));
        assert_eq!(run.ended(125, &[why]).stdout, "");
    }
}

/// Starts a job that never ends, below a shell that also leaves a process in the background.
fn endless_job(how: &str, options: &[&OsStr]) -> Child {
    let script = format!("sleep 1000 & \"$0\" {how}; sleep 1000");
    let run = Run::new("model", 2, "sh").args(["-c", &script]).args([compile("misbehave")]);
    let mut command = run.options(options).into_command();
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut job = command.spawn().unwrap();
    let mut lines = BufReader::new(job.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    job
}

#[test]
fn no_process_outlives_a_signal() {
    type Send = fn(Pid, Signal) -> nix::Result<()>;
    let (to_matchwire, from_terminal): (Send, Send) = (kill, killpg);
    for (how, send, signal, status) in [
        ("hang", from_terminal, Signal::SIGINT, Some(130)),
        ("poll-forever", to_matchwire, Signal::SIGINT, Some(130)),
        ("hang", to_matchwire, Signal::SIGTERM, Some(143)),
        ("hang", to_matchwire, Signal::SIGKILL, None),
    ] {
        let mut job = endless_job(how, &[]);
        send(Pid::from_raw(job.id() as i32), signal).unwrap();
        // Every process of the job holds this pipe, so it ends only when they all have.
        let mut stderr = String::new();
        job.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert_eq!(job.wait().unwrap().code(), status, "{stderr}");
        assert!(stderr.contains("stopped by signal"), "{stderr}");
    }
}

#[test]
fn a_hangup_is_reported_as_itself_and_keeps_the_trace() {
    let folder = scratch();
    let trace = folder.path().join("run.pftrace");
    let job = endless_job("hang", &["--trace".as_ref(), trace.as_ref()]);
    killpg(Pid::from_raw(job.id() as i32), Signal::SIGHUP).unwrap();
    let ending = job.wait_with_output().unwrap();
    assert_eq!(ending.status.code(), Some(129));
    assert!(String::from_utf8_lossy(&ending.stderr).contains("stopped by signal 1 (SIGHUP)"));
    assert!(trace.metadata().unwrap().len() > 0);
}

#[test]
fn progress_shows_a_rank_that_polls_in_vain() {
    let mut job = endless_job("poll-forever", &[]);
    let mut lines = BufReader::new(job.stderr.take().unwrap()).lines().map(Result::unwrap);
    let progress = lines.find(|line| line.contains("the cards have been idle")).unwrap();
    kill(Pid::from_raw(job.id() as i32), Signal::SIGTERM).unwrap();
    job.wait().unwrap();
    assert!(progress.contains("rank 0 waits in MPI_Recv(source=1"), "{progress}");
    assert!(progress.contains("rank 1 computes, sleeps or polls"), "{progress}");
}
