//! What a page leads with: the time saved, the size to build, and its area.

use crate::area;
use crate::findings::{Change, Finding};
use crate::html::{escaped, paragraph};
use crate::runs::Run;
use crate::sizing::Advice;
use crate::words::{amount, count, significant};

/// Besides each program's answer. Its table has them all.
const MOST_SENTENCES: usize = 4;

/// `programs` have a name if there are several. `runs` are the finished ones of them all.
pub fn section(programs: &[(&str, &[Finding])], runs: &[&Run], notes: &[String]) -> String {
    let (mut answers, mut sentences) = (String::new(), Vec::new());
    for &(program, findings) in programs {
        let findings = foremost(findings);
        answers += &time(program, findings.first().copied());
        let known = findings.iter().skip(1).filter(|finding| finding.change.percent().is_some());
        sentences.extend(known.take(MOST_SENTENCES).map(|finding| finding.sentence()));
    }
    if programs.len() > 1 {
        sentences.clear();
    }
    let all = programs.iter().flat_map(|(_, findings)| *findings);
    let offloads = Vec::from_iter(all.filter(|finding| finding.is_of_offload));
    let is_vain = |one: &&Finding| one.change.percent().is_some() && !one.change.is_saving();
    if !offloads.is_empty() && offloads.iter().all(is_vain) {
        sentences.insert(0, "These runs give no reason to build the card.".into());
    }
    answers += &card(Advice::new(runs));
    let words = String::from_iter(sentences.iter().chain(notes).map(|text| paragraph(text)));
    format!("<section id=\"verdict\">\n<dl>\n{answers}</dl>\n{words}</section>\n")
}

/// Those of the most ranks that have any known. The first is our card against its strongest rival,
/// or else the quickest choice.
fn foremost(findings: &[Finding]) -> Vec<&Finding> {
    let standing = |finding: &Finding| (finding.change.percent().is_some(), finding.ranks);
    let best = findings.iter().map(standing).max();
    let mut foremost = Vec::from_iter(findings.iter().filter(|one| Some(standing(one)) == best));
    let order = |finding: &Finding| {
        let percent = finding.change.percent().unwrap_or(0.0);
        (!finding.is_of_offload, if finding.is_of_offload { -percent } else { percent })
    };
    foremost.sort_by(|a, b| order(a).0.cmp(&order(b).0).then(order(a).1.total_cmp(&order(b).1)));
    foremost
}

fn answer(class: &str, question: &str, figure: &str, words: &str) -> String {
    let [question, figure, words] = [question, figure, words].map(escaped);
    format!("<div class=\"{class}\"><dt>{question}</dt><dd><b>{figure}</b> {words}</dd></div>\n")
}

fn time(program: &str, finding: Option<&Finding>) -> String {
    let program = if program.is_empty() { String::new() } else { format!("{program}: ") };
    let say = |verb: &str, figure: &str, words: &str| {
        answer("time", &format!("{program}Simulated time {verb}"), figure, words)
    };
    let Some(finding) = finding else {
        let how =
            "To find what offload saves, run matchwire compare --set nic.matching=host-hash,hash.";
        return say("saved", "Not compared", how);
    };
    let sentence = finding.sentence();
    match &finding.change {
        Change::Unknown => say("saved", "Cannot tell", &sentence),
        Change::Exact(0.0) => say("saved", "None", &sentence),
        Change::Repeated(choice) if !choice.differs() => say("saved", "None found", &sentence),
        change if change.percent() > Some(0.0) => say("added", &finding.size(), &sentence),
        _ => say("saved", &finding.size(), &sentence),
    }
}

fn card(advice: Option<Advice>) -> String {
    let size = |figure: &str, words: &str| answer("size", "Size to build", figure, words);
    let area = |figure: &str, words: &str| answer("area", "Area of that card", figure, words);
    let Some(advice) = advice else {
        let why = "These runs match by a cost model, which has no Matchwire card to size.";
        return size("No card", why);
    };
    let entries = amount(advice.preset.match_entries() as f64, "entries");
    let need = format!(
        "in each queue. The most that any card needed was {}, in simulated runs of up to {}.{}",
        amount(advice.needed, "entries"),
        count(advice.most_ranks, "ranks"),
        advice.remark()
    );
    size(&entries, &need)
        + &match area::estimate(advice.preset) {
            Ok(estimate) => area(&format!("{} mm²", significant(estimate.mm2, 2)), &estimate.basis),
            Err(why) => area("Not estimated", &why),
        }
}
