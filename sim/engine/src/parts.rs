//! The processes among which a cluster is divided, and how they talk.
//!
//! They go through the same rounds, and in each every part sends one letter to every other. A part
//! that cannot go on sends its farewell instead, which ends the others' rounds too.

use matchwire_fabric::{Post, Share};
use matchwire_shell::{Failure, Supervisor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A wait yields the core for this long, and then naps for a small share of its length so far.
const EAGER_FOR: Duration = Duration::from_millis(2);
const LONGEST_NAP: Duration = Duration::from_millis(10);
const TIME_FOR_FAREWELLS: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
enum Letter<T> {
    Round(T),
    /// A part's last, with the failure that ended it.
    Farewell(Option<Failure>),
}

pub(crate) struct Round<T> {
    own: T,
    wait: Wait,
}

pub struct Parts<'a> {
    post: Option<&'a mut dyn Post>,
    /// These two are by part.
    unread: Vec<VecDeque<Vec<u8>>>,
    farewells: Vec<Option<Option<Failure>>>,
}

impl<'a> Parts<'a> {
    /// One process that has the whole cluster.
    pub fn alone() -> Self {
        Self { post: None, unread: vec![VecDeque::new()], farewells: vec![None] }
    }

    pub fn new(post: &'a mut dyn Post) -> Self {
        let parts = post.share().parts;
        Self {
            post: Some(post),
            unread: vec![VecDeque::new(); parts],
            farewells: vec![None; parts],
        }
    }

    pub fn share(&self) -> Share {
        self.post.as_ref().map_or(Share::WHOLE, |post| post.share())
    }

    /// One round, in which this part sends the same to all. Gives what each sent, in order of part.
    pub fn compare<T: Clone + Serialize + DeserializeOwned>(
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
        mut letter_for: impl FnMut(usize) -> T,
    ) -> Result<Round<T>, Failure> {
        self.others().try_for_each(|to| self.send(to, &Letter::Round(letter_for(to))))?;
        Ok(Round { own: letter_for(self.share().part), wait: Wait(None) })
    }

    /// Waits a little, and says whether any letter of the round has still to come.
    pub(crate) fn is_waiting<T>(&mut self, round: &mut Round<T>) -> Result<bool, Failure> {
        self.check()?;
        let is_waiting = self.others().any(|from| self.unread[from].is_empty());
        if is_waiting {
            round.wait.a_little();
        }
        Ok(is_waiting)
    }

    /// What each part had for this one, in order of part.
    pub(crate) fn end_round<T: DeserializeOwned>(
        &mut self,
        round: Round<T>,
    ) -> Result<Vec<T>, Failure> {
        let others = self.others();
        let read = |from: usize| match postcard::from_bytes(
            &self.unread[from].pop_front().unwrap_or_default(),
        ) {
            Ok(Letter::Round(contents)) => Ok(contents),
            _ => Err(Failure::internal(format!("part {from} runs another build of matchwire"))),
        };
        let mut letters = others.map(read).collect::<Result<Vec<T>, _>>()?;
        letters.insert(self.share().part, round.own);
        Ok(letters)
    }

    /// Fails if another part has.
    pub(crate) fn check(&mut self) -> Result<(), Failure> {
        self.collect()?;
        self.farewells.iter().flatten().flatten().next().cloned().map_or(Ok(()), Err)
    }

    /// Tells the others how this part has ended, and hears the same of them. Gives the first
    /// failure, which is the same for all, and whether every part has answered.
    pub fn part_ways(
        mut self,
        supervisor: &Supervisor,
        failure: Option<Failure>,
    ) -> (Option<Failure>, bool) {
        let farewell = Letter::<()>::Farewell(failure.clone());
        let mut heard = self.others().try_for_each(|to| self.send(to, &farewell));
        let (own, started, mut wait) = (self.share().part, Instant::now(), Wait(None));
        // The first part may have a long report to write, so only a failure sets a limit.
        let is_patient = failure.is_none();
        self.farewells[own] = Some(failure);
        while heard.is_ok()
            && self.farewells.contains(&None)
            && (is_patient || started.elapsed() < TIME_FOR_FAREWELLS)
        {
            wait.a_little();
            heard =
                self.collect().and_then(|()| if is_patient { supervisor.check() } else { Ok(()) });
        }
        let is_complete = !self.farewells.contains(&None);
        let failures = Vec::from_iter(self.farewells.into_iter().flatten().flatten());
        (joint_failure(&failures).or(heard.err()), is_complete)
    }

    fn others(&self) -> impl Iterator<Item = usize> + use<> {
        let Share { part, parts } = self.share();
        (0..parts).filter(move |&other| other != part)
    }

    fn send(&mut self, to: usize, letter: &Letter<impl Serialize>) -> Result<(), Failure> {
        let bytes = postcard::to_stdvec(letter).expect("every length is known");
        self.post.iter_mut().try_for_each(|post| post.send(to, bytes.clone())).map_err(lost(to))
    }

    fn collect(&mut self) -> Result<(), Failure> {
        for from in self.others() {
            while let Some(post) = &mut self.post
                && let Some(bytes) = post.receive(from).map_err(lost(from))?
            {
                match postcard::from_bytes::<Letter<()>>(&bytes) {
                    Ok(Letter::Farewell(failure)) => self.farewells[from] = Some(failure),
                    _ => self.unread[from].push_back(bytes),
                }
            }
        }
        Ok(())
    }
}

/// The first, or for a time limit one that tells of every part's ranks.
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

fn lost(part: usize) -> impl Fn(String) -> Failure {
    move |cause| Failure::internal(format!("lost part {part} of the simulation: {cause}"))
}

/// Parts may share cores with each other and with their ranks, so none spins.
struct Wait(Option<Instant>);

impl Wait {
    fn a_little(&mut self) {
        match self.0.get_or_insert_with(Instant::now).elapsed() {
            waited if waited < EAGER_FOR => std::thread::yield_now(),
            waited => std::thread::sleep(LONGEST_NAP.min(waited / 16)),
        }
    }
}
