//! Rust-HDL's own Verilog for a design of which it cannot otherwise write any that compiles.
//!
//! Rust-HDL makes a `link` one net, and then fails to declare the name that `update` also reads or
//! overrides. Nor can it name an element of an array within an array. So it is given each link as
//! the assignments that it is in Rust, with constant elements named. The rest is its own work.

use rust_hdl_core::ast::{
    VerilogBlockOrConditional as Otherwise, VerilogExpression, VerilogLink, VerilogStatement,
};
use rust_hdl_core::atom::Atom;
use rust_hdl_core::prelude::{Block, Logic, Verilog};
use rust_hdl_core::probe::Probe;

/// With the names of ports that the export has.
pub fn verilog<B: Block + 'static>(build: fn() -> B) -> String {
    let text = matchwire_export::rust_hdl_verilog(|| Unlinked::Tree(Box::new(build())));
    // It declares a `Bits<1>` with no range, and Verilator then refuses to index it.
    text.replace('$', "_").replace("reg  [", "reg [").replace("reg  ", "reg [0:0] ")
}

enum Unlinked {
    Tree(Box<dyn Block>),
    /// Stands for one block of the tree, of which only the code is asked.
    Code(Verilog),
}

impl Logic for Unlinked {
    fn update(&mut self) {}

    fn hdl(&self) -> Verilog {
        if let Self::Code(code) = self { code.clone() } else { Verilog::Empty }
    }
}

impl Block for Unlinked {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        if let Self::Tree(top) = self {
            top.accept(name, &mut Relay(probe));
        }
    }
}

struct Relay<'a>(&'a mut dyn Probe);

impl Probe for Relay<'_> {
    fn visit_start_scope(&mut self, name: &str, block: &dyn Block) {
        let mut code = block.hdl();
        if let Verilog::Combinatorial(statements) = &mut code {
            statements.iter_mut().for_each(unlink);
        }
        self.0.visit_start_scope(name, &Unlinked::Code(code));
    }

    fn visit_start_namespace(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_start_namespace(name, block);
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        self.0.visit_atom(name, signal);
    }

    fn visit_end_namespace(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_end_namespace(name, block);
    }

    fn visit_end_scope(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_end_scope(name, block);
    }
}

fn unlink(statement: &mut VerilogStatement) {
    match statement {
        VerilogStatement::Link(links) => {
            *statement = VerilogStatement::Macro(links.iter().map(assignment).collect());
        }
        VerilogStatement::Loop(repeat) => repeat.block.iter_mut().for_each(unlink),
        VerilogStatement::Match(choice) => {
            choice.cases.iter_mut().flat_map(|case| &mut case.block).for_each(unlink);
        }
        VerilogStatement::If(branch) => {
            branch.then.iter_mut().for_each(unlink);
            match &mut branch.otherwise {
                Otherwise::Block(block) => block.iter_mut().for_each(unlink),
                Otherwise::Conditional(next) => unlink(next),
                Otherwise::None => {}
            }
        }
        _ => {}
    }
}

fn assignment(link: &VerilogLink) -> VerilogStatement {
    let (to, from, signal) = match link {
        VerilogLink::Forward(it) => (&it.other_name, &it.owner_name, &it.my_name),
        VerilogLink::Backward(it) => (&it.owner_name, &it.other_name, &it.my_name),
        VerilogLink::Bidirectional(_) => panic!("the export has refused that"),
    };
    let name = |end: &str| {
        let end =
            (0..10).fold(end.to_owned(), |end, n| end.replace(&format!("[{n}]"), &format!("${n}")));
        VerilogExpression::Signal(format!("{end}${}", signal.trim_start_matches('.')))
    };
    VerilogStatement::Assignment(name(to), name(from))
}
