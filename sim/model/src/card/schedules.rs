//! The schedules that a card runs by itself, and their counters.

use crate::contexts::ContextSet;
use matchwire_spec::describe::{Words, from_bytes};
use matchwire_spec::ports_in;
use matchwire_spec::{
    ContextId, Fault, Preset, RECORD_BYTES, SCHEDULE_PAGE_BYTES, StartCommand, Trigger,
};

/// The tag of a page's read, which no sender uses.
pub const PAGE_TAG: u8 = 64;

struct Schedule {
    owner: ContextId,
    /// Of its next step.
    address: u64,
    /// The counters of the schedules that must end first.
    after: u8,
    count: u16,
    page: Option<Vec<u8>>,
}

impl Schedule {
    fn due_step(&self) -> Option<Words> {
        let place = self.address as usize % SCHEDULE_PAGE_BYTES / RECORD_BYTES;
        let step = from_bytes(&self.page.as_ref()?.as_chunks().0[place]);
        (self.count.wrapping_sub(trigger(step).threshold) < 1 << 15).then_some(step)
    }
}

pub struct Schedules {
    by_counter: Vec<Option<Schedule>>,
    /// Bit n is set while counter n has a schedule.
    running: u8,
    /// Whose page is on its way, and what has come of it.
    loading: Option<(usize, Vec<u8>)>,
}

impl Schedules {
    pub fn new(preset: Preset) -> Self {
        Self {
            by_counter: (0..preset.counters()).map(|_| None).collect(),
            running: 0,
            loading: None,
        }
    }

    pub fn start(&mut self, owner: ContextId, command: StartCommand) -> Result<(), Fault> {
        let place = self.by_counter.get_mut(usize::from(command.counter));
        let place = place.filter(|place| place.is_none()).ok_or(Fault::BadCommand)?;
        let address = command.address & !(SCHEDULE_PAGE_BYTES as u64 - 1);
        *place = Some(Schedule {
            owner,
            address,
            after: command.after & self.running,
            count: 0,
            page: None,
        });
        self.running |= 1 << command.counter;
        Ok(())
    }

    pub fn count(&mut self, owner: ContextId, counter: usize) {
        if let Some(Some(schedule)) = self.by_counter.get_mut(counter)
            && schedule.owner == owner
        {
            schedule.count = schedule.count.wrapping_add(1);
        }
    }

    /// A schedule that needs its next page, its context and the address of that.
    pub fn hungry(&self) -> Option<(usize, ContextId, u64)> {
        let mut hungry = self.begun().filter(|(_, schedule)| schedule.page.is_none());
        hungry
            .next()
            .filter(|_| self.loading.is_none())
            .map(|(n, schedule)| (n, schedule.owner, schedule.address))
    }

    pub fn await_page(&mut self, counter: usize) {
        self.loading = Some((counter, Vec::new()));
    }

    /// Takes part of the page, and says for which context it is.
    pub fn take_page(&mut self, part: &[u8], last: bool) -> Option<ContextId> {
        let (counter, page) = self.loading.as_mut()?;
        let schedule = self.by_counter[*counter].as_mut()?;
        page.extend(part);
        if let Some((_, mut page)) = self.loading.take_if(|_| last) {
            page.resize(SCHEDULE_PAGE_BYTES, 0);
            schedule.page = Some(page);
        }
        Some(schedule.owner)
    }

    /// The contexts that have a schedule under way.
    pub fn owners(&self) -> ContextSet {
        ContextSet(self.begun().fold(0, |mask, (_, schedule)| mask | 1 << schedule.owner.0))
    }

    pub fn has_due_step(&self) -> bool {
        self.begun().any(|(_, schedule)| schedule.due_step().is_some())
    }

    /// A step of this context that is due, and its schedule.
    pub fn due(&self, owner: ContextId) -> Option<(usize, Words)> {
        let mut own = self.begun().filter(|(_, schedule)| schedule.owner == owner);
        own.find_map(|(counter, schedule)| Some((counter, schedule.due_step()?)))
    }

    /// Moves a schedule past this step.
    pub fn advance(&mut self, counter: usize, step: Words) {
        if trigger(step).last {
            return self.end(counter);
        }
        if let Some(schedule) = &mut self.by_counter[counter] {
            schedule.address += RECORD_BYTES as u64;
            schedule.page.take_if(|_| schedule.address.is_multiple_of(SCHEDULE_PAGE_BYTES as u64));
        }
    }

    pub fn end(&mut self, counter: usize) {
        self.by_counter[counter] = None;
        self.running &= !(1 << counter);
        self.by_counter.iter_mut().flatten().for_each(|other| other.after &= !(1 << counter));
    }

    fn begun(&self) -> impl Iterator<Item = (usize, &Schedule)> {
        let running =
            ports_in(self.running.into()).filter_map(|n| Some((n, self.by_counter[n].as_ref()?)));
        running.filter(|(_, schedule)| schedule.after == 0)
    }
}

fn trigger([.., last_word]: Words) -> Trigger {
    Trigger::decode([last_word, 0, 0, 0]).expect("it has no codes")
}
