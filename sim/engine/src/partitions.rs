//! The processes among which a cluster is divided, and how they talk.
//!
//! They go through the same rounds, and in each every partition sends one message to every other. A
//! partition that cannot go on sends its ending instead, which ends the others' rounds too.

use matchwire_fabric::{Partition, Transport};
use matchwire_system::{Failure, Supervisor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A wait yields the core for this long, and then naps for a small share of its length so far.
const EAGER_FOR: Duration = Duration::from_millis(2);
const LONGEST_NAP: Duration = Duration::from_millis(10);
const TIME_FOR_ENDINGS: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
enum Message<T> {
    Round(T),
    /// A partition's last, with the failure that ended it.
    Ending(Option<Failure>),
}

pub(crate) struct Round<T> {
    own: T,
    wait: Wait,
}

pub struct Partitions<'a> {
    transport: Option<&'a mut dyn Transport>,
    /// These two are by partition.
    unread: Vec<VecDeque<Vec<u8>>>,
    endings: Vec<Option<Option<Failure>>>,
}

impl<'a> Partitions<'a> {
    /// One process that has the whole cluster.
    pub fn alone() -> Self {
        Self { transport: None, unread: vec![VecDeque::new()], endings: vec![None] }
    }

    pub fn new(transport: &'a mut dyn Transport) -> Self {
        let count = transport.partition().count;
        Self {
            transport: Some(transport),
            unread: vec![VecDeque::new(); count],
            endings: vec![None; count],
        }
    }

    pub fn own(&self) -> Partition {
        self.transport.as_ref().map_or(Partition::WHOLE, |transport| transport.partition())
    }

    /// One round, in which this partition sends the same to all. Gives what each sent, in order of
    /// partition.
    pub fn all_gather<T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        supervisor: &Supervisor,
        own: T,
    ) -> Result<Vec<T>, Failure> {
        let mut round = self.start_round(|_| own.clone())?;
        while self.is_waiting(&mut round)? {
            supervisor.check()?;
        }
        self.end_round(round)
    }

    pub(crate) fn start_round<T: Serialize>(
        &mut self,
        mut message_for: impl FnMut(usize) -> T,
    ) -> Result<Round<T>, Failure> {
        self.others().try_for_each(|to| self.send(to, &Message::Round(message_for(to))))?;
        Ok(Round { own: message_for(self.own().index), wait: Wait(None) })
    }

    /// Waits a little, and says whether any message of the round has still to come.
    pub(crate) fn is_waiting<T>(&mut self, round: &mut Round<T>) -> Result<bool, Failure> {
        self.check()?;
        let is_waiting = self.others().any(|from| self.unread[from].is_empty());
        if is_waiting {
            round.wait.a_little();
        }
        Ok(is_waiting)
    }

    /// What each partition had for this one, in order of partition.
    pub(crate) fn end_round<T: DeserializeOwned>(
        &mut self,
        round: Round<T>,
    ) -> Result<Vec<T>, Failure> {
        let others = self.others();
        let read = |from: usize| match postcard::from_bytes(
            &self.unread[from].pop_front().unwrap_or_default(),
        ) {
            Ok(Message::Round(contents)) => Ok(contents),
            _ => {
                Err(Failure::internal(format!("partition {from} runs another build of matchwire")))
            }
        };
        let mut messages = others.map(read).collect::<Result<Vec<T>, _>>()?;
        messages.insert(self.own().index, round.own);
        Ok(messages)
    }

    /// Fails if another partition has.
    pub(crate) fn check(&mut self) -> Result<(), Failure> {
        self.collect()?;
        self.endings.iter().flatten().flatten().next().cloned().map_or(Ok(()), Err)
    }

    /// Tells the others how this partition has ended, and hears the same of them. Gives the first
    /// failure, which is the same for all, and whether every partition has answered.
    pub fn finish(
        mut self,
        supervisor: &Supervisor,
        failure: Option<Failure>,
    ) -> (Option<Failure>, bool) {
        let ending = Message::<()>::Ending(failure.clone());
        let mut heard = self.others().try_for_each(|to| self.send(to, &ending));
        let (own, started, mut wait) = (self.own().index, Instant::now(), Wait(None));
        // The first partition may have a long report to write, so only a failure sets a limit.
        let is_patient = failure.is_none();
        self.endings[own] = Some(failure);
        while heard.is_ok()
            && self.endings.contains(&None)
            && (is_patient || started.elapsed() < TIME_FOR_ENDINGS)
        {
            wait.a_little();
            heard =
                self.collect().and_then(|()| if is_patient { supervisor.check() } else { Ok(()) });
        }
        let is_complete = !self.endings.contains(&None);
        let failures = Vec::from_iter(self.endings.into_iter().flatten().flatten());
        (joint_failure(&failures).or(heard.err()), is_complete)
    }

    fn others(&self) -> impl Iterator<Item = usize> + use<> {
        let Partition { index, count } = self.own();
        (0..count).filter(move |&other| other != index)
    }

    fn send(&mut self, to: usize, message: &Message<impl Serialize>) -> Result<(), Failure> {
        let bytes = postcard::to_stdvec(message).expect("every length is known");
        self.transport
            .iter_mut()
            .try_for_each(|transport| transport.send(to, bytes.clone()))
            .map_err(lost(to))
    }

    fn collect(&mut self) -> Result<(), Failure> {
        for from in self.others() {
            while let Some(transport) = &mut self.transport
                && let Some(bytes) = transport.receive(from).map_err(lost(from))?
            {
                match postcard::from_bytes::<Message<()>>(&bytes) {
                    Ok(Message::Ending(failure)) => self.endings[from] = Some(failure),
                    _ => self.unread[from].push_back(bytes),
                }
            }
        }
        Ok(())
    }
}

/// The first, or for a time limit one that tells of every partition's ranks.
fn joint_failure(failures: &[Failure]) -> Option<Failure> {
    let activities = failures.iter().filter_map(|failure| match failure {
        Failure::TimedOut { activity } => Some(activity.as_str()),
        Failure::Error { .. } => None,
    });
    Some(match failures.first()? {
        Failure::TimedOut { .. } => {
            Failure::TimedOut { activity: Vec::from_iter(activities).join("; ") }
        }
        first => first.clone(),
    })
}

fn lost(partition: usize) -> impl Fn(String) -> Failure {
    move |cause| Failure::internal(format!("lost partition {partition} of the simulation: {cause}"))
}

/// Partitions may share cores with each other and with their ranks, so none spins.
struct Wait(Option<Instant>);

impl Wait {
    fn a_little(&mut self) {
        match self.0.get_or_insert_with(Instant::now).elapsed() {
            waited if waited < EAGER_FOR => std::thread::yield_now(),
            waited => std::thread::sleep(LONGEST_NAP.min(waited / 16)),
        }
    }
}
