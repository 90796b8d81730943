//! Emits the function that runs the program: `i32 main(ptr frame, ptr slots[], ptr run)`.
//!
//! Loops, branches and scalar work are native code. Kernels start through `i32 run(ptr frame, i64 number)`, and if that
//! gives anything but zero, so does `main`, at once.

use super::builder::{Kind, Unit, Value};
use super::values::{Bases, Values};
use crate::codegen::plan::{Branch, BufferId, Plan, Step, While, Work};
use crate::scalar::{Expr, Type};

pub fn emit(unit: &Unit, plan: &Plan) {
    unit.function(super::MAIN, &[Kind::Pointer; 3], Some(Type::I32), |builder, parameters| {
        let control = Control { plan, frame: parameters[0], slots: parameters[1], run: parameters[2] };
        let bases = Bases::Slots(
            control.slots,
            plan.sources.iter().map(|&buffer| (control.slot(buffer), plan.buffers.is_swapped(buffer))).collect(),
        );
        control.steps(&mut Values::new(builder, &plan.code, bases), &plan.steps);
        builder.ret(&[builder.constant(Type::I32, 0, 1)]);
    });
}

struct Control<'c, 'a, 'p> {
    plan: &'p Plan,
    frame: Value<'c, 'a>,
    slots: Value<'c, 'a>,
    run: Value<'c, 'a>,
}

impl<'c, 'a> Control<'c, 'a, '_> {
    fn slot(&self, buffer: BufferId) -> i64 {
        self.plan.buffers.resolve(buffer).0.into()
    }

    fn steps(&self, values: &mut Values<'c, 'a, '_>, steps: &[Step]) {
        for step in steps {
            match step {
                &Step::Evaluate(number) => {
                    values.force(self.plan.evaluations[number].values.iter().copied());
                    values.store_all(&self.plan.evaluations[number].stores, None);
                }
                &Step::Run(number) => self.start_kernels(values, number),
                Step::Loop(while_loop) => self.while_loop(values, while_loop),
                Step::Branch(branch) => self.branch(values, branch),
            }
        }
    }

    fn start_kernels(&self, values: &Values<'c, 'a, '_>, number: usize) {
        let builder = values.builder;
        let status = builder.call(&[self.run, self.frame, builder.index(number as i64)], Type::I32);
        if self.plan.runs[number]
            .iter()
            .flat_map(|group| &group.tasks)
            .any(|task| matches!(task.work, Work::Call { .. }))
        {
            let [failed, next] = [(); 2].map(|()| builder.block(&[]).0);
            builder.branch(
                builder.compare("ne", status, builder.constant(Type::I32, 0, 1)),
                (failed, &[]),
                (next, &[]),
                true,
            );
            builder.enter(failed);
            builder.ret(&[status]);
            builder.enter(next);
        }
    }

    fn while_loop(&self, values: &mut Values<'c, 'a, '_>, while_loop: &While) {
        let (builder, initial) = (values.builder, values.scalars(&while_loop.initial));
        let ((top, carried), [body, after]) = (builder.block(&initial), [(); 2].map(|()| builder.block(&[]).0));
        builder.jump((top, &initial));
        builder.enter(top);
        bind(values, &while_loop.variables, &carried);
        self.steps(values, &while_loop.condition);
        let goes_on =
            builder.compare("ne", values.scalars(&[while_loop.predicate])[0], builder.constant(Type::I8, 0, 1));
        builder.branch(goes_on, (body, &[]), (after, &[]), false);
        builder.enter(body);
        values.scoped(|values| {
            self.steps(values, &while_loop.body);
            let next = values.scalars(&while_loop.next);
            for &(a, b) in &while_loop.swaps {
                let slots = [a, b].map(|buffer| builder.advance_by(self.slots, Kind::Pointer, self.slot(buffer)));
                let pointers = slots.map(|slot| builder.load(slot, Kind::Pointer, 1));
                builder.store(slots[0], pointers[1]);
                builder.store(slots[1], pointers[0]);
            }
            builder.jump((top, &next));
        });
        builder.enter(after);
    }

    fn branch(&self, values: &mut Values<'c, 'a, '_>, branch: &Branch) {
        let (builder, selector) = (values.builder, values.scalars(&[branch.selector])[0]);
        let like: Vec<Value> =
            branch.variables.iter().map(|&variable| builder.poison(values.code.ty(variable).into(), 1)).collect();
        let (after, results) = builder.block(&like);
        for (number, (steps, yielded)) in branch.branches.iter().enumerate() {
            let mut next = after;
            if number + 1 < branch.branches.len() {
                let (chosen, ty) = (builder.block(&[]).0, values.code.ty(branch.selector));
                next = builder.block(&[]).0;
                builder.branch(
                    builder.compare("eq", selector, builder.constant(ty, number as u64, 1)),
                    (chosen, &[]),
                    (next, &[]),
                    false,
                );
                builder.enter(chosen);
            }
            values.scoped(|values| {
                self.steps(values, steps);
                builder.jump((after, &values.scalars(yielded)));
            });
            builder.enter(next);
        }
        bind(values, &branch.variables, &results);
    }
}

fn bind<'c, 'a>(values: &mut Values<'c, 'a, '_>, variables: &[Expr], to: &[Value<'c, 'a>]) {
    variables.iter().zip(to).for_each(|(&variable, &value)| values.bind(variable, &[value]));
}
