//! A receiver's grants.

use crate::host::{BUFFERS, MEMORY_BYTES};
use crate::twins::{Twins, shape};
use crate::{message, post, posted, send};
use matchwire_cosim::for_seeds;
use matchwire_fabric::{Output, ToHost};
use matchwire_spec::*;

const WINDOW: usize = 2 * TURN_BYTES;
const LENGTH: u32 = 12 * TURN_BYTES as u32 - 100;

fn for_paced(nodes: usize, test: impl Fn(&mut Twins)) {
    for_seeds(1, |random| {
        for preset in matchwire_cosim::whole_cards().filter(|one| one.has_adaptive_routing()) {
            let mut twins = Twins::new(shape(preset, nodes), random);
            let pacing = Pacing { window: WINDOW as u32, nodes: nodes as u16, any_path: true };
            (0..nodes).for_each(|node| twins.set(node, Register::Pacing, pacing.encode()[0]));
            twins.compare();
            test(&mut twins);
        }
    });
}

fn count(completions: &[CompletionEntry], kind: CompletionKind) -> usize {
    completions.iter().filter(|completion| completion.kind == kind).count()
}

#[test]
fn an_incast_keeps_to_the_window_and_its_senders_take_turns() {
    for_paced(4, |twins| {
        let receive = |source| PostCommand { source, length: LENGTH, ..PostCommand::default() };
        let starts = [1, 2, 3].map(|source| posted(twins, 0, receive(source)).address);
        twins.compare();
        twins.rtl.history.clear();
        for source in 1..4 {
            let rts = SendCommand { node: 0, source, ..message(Opcode::Rts, LENGTH) };
            send(twins, source.into(), rts);
        }
        let completions = twins.compare();
        assert_eq!(count(&completions[0], CompletionKind::RdmaReadDone), 3);
        assert!(completions[1..].iter().all(|own| count(own, CompletionKind::Sent) == 1));

        let (mut read, mut landed) = (0, [0; 3]);
        for output in &twins.rtl.history {
            match output {
                Output::Pcie { transaction: ToHost::Read { bytes, .. }, .. } => read += bytes,
                Output::Pcie { transaction: ToHost::Write { address, data }, .. }
                    if *address >= BUFFERS =>
                {
                    landed[starts.partition_point(|start| start <= address) - 1] += data.len();
                }
                _ => {}
            }
            // A grant may start just below the window, and a packet counts before it is written.
            assert!(read < landed.iter().sum::<usize>() + WINDOW + 2 * TURN_BYTES);
            let lead = landed.iter().max().unwrap() - landed.iter().min().unwrap();
            assert!(lead <= 5 * TURN_BYTES, "{landed:?}");
        }
    });
}

#[test]
fn a_refused_grant_gives_its_window_back() {
    for_paced(2, |twins| {
        let address = MEMORY_BYTES - u64::from(LENGTH);
        send(twins, 0, SendCommand { address, ..message(Opcode::Rts, LENGTH) });
        twins.compare();
        twins.set(0, Register::RegionLast, MEMORY_BYTES - 5 * TURN_BYTES as u64);
        send(twins, 0, message(Opcode::Rts, LENGTH));
        twins.compare();
        (0..2).for_each(|_| post(twins, 1, PostCommand { length: LENGTH, ..Default::default() }));
        let completions = twins.compare();
        assert!(completions[0].iter().any(|completion| completion.fault == Fault::OutsideRegion));
        assert_eq!(count(&completions[0], CompletionKind::Sent), 1);
        assert_eq!(count(&completions[1], CompletionKind::RdmaReadDone), 1);
    });
}

#[test]
fn reads_wait_for_a_number_when_all_are_in_use() {
    const READS: usize = PACED_READS + 30;
    for_paced(2, |twins| {
        twins.clusters().into_iter().for_each(|cluster| cluster.holds_reads = true);
        for _ in 0..READS / 31 {
            (0..31).for_each(|_| post(twins, 1, PostCommand { length: 9, ..Default::default() }));
            twins.clusters().into_iter().for_each(|cluster| cluster.settle());
            (0..31).for_each(|_| send(twins, 0, message(Opcode::Rts, 9)));
            twins.clusters().into_iter().for_each(|cluster| cluster.settle());
        }
        twins.clusters().into_iter().for_each(|cluster| cluster.holds_reads = false);
        let completions = twins.compare_despite_races();
        assert_eq!(count(&completions[1], CompletionKind::RdmaReadDone), READS);
    });
}
