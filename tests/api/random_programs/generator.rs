//! Writes random HLO programs whose every value is a small integer, so that any order of evaluation is exact.

use fastrand::Rng;
use std::fmt::Write;

const TYPES: [&str; 7] = ["f32", "f32", "s32", "f64", "s16", "s8", "s64"];
const SIZES: [i64; 16] = [1, 1, 2, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64, 100, 259];
const MOST_ELEMENTS: i64 = 150_000;

#[derive(Clone, PartialEq)]
struct Value {
    name: String,
    ty: &'static str,
    dims: Vec<i64>,
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn shape(ty: &str, dims: &[i64]) -> String {
    format!("{ty}[{}]", list(dims, ","))
}

fn tuple_shape(values: &[Value]) -> String {
    format!("({})", list(values.iter().map(|value| shape(value.ty, &value.dims)), ", "))
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        finished: String::new(),
        body: String::new(),
        values: vec![],
        names: 0,
        depth: 0,
    };
    for number in 0..generator.rng.usize(1..4) {
        let (ty, dims) = (TYPES[generator.rng.usize(..TYPES.len())], generator.dims());
        let parameter = generator.emit("s8", &dims, format!("parameter({number})"));
        let converted = generator.convert(&parameter, ty);
        generator.values.push(converted);
    }
    generator.steps(14);
    let mut results: Vec<Value> = (0..generator.rng.usize(1..4)).map(|_| generator.pick()).collect();
    results.extend(generator.values.last().cloned());
    let root = generator.tuple(&results);
    let entry = generator.body.replace(&format!("  {root} ="), &format!("  ROOT {root} ="));
    format!("HloModule seed_{seed}\n\n{}ENTRY main {{\n{entry}}}\n", generator.finished)
}

struct Generator {
    rng: Rng,
    /// The computations that are complete, and the instructions of the one in hand.
    finished: String,
    body: String,
    values: Vec<Value>,
    names: usize,
    depth: usize,
}

impl Generator {
    fn line(&mut self, shape: &str, text: &str) -> String {
        self.names += 1;
        writeln!(self.body, "  v{} = {shape} {text}", self.names).unwrap();
        format!("v{}", self.names)
    }

    fn emit(&mut self, ty: &'static str, dims: &[i64], text: String) -> Value {
        Value { name: self.line(&shape(ty, dims), &text), ty, dims: dims.to_vec() }
    }

    fn like(&mut self, value: &Value, text: String) -> Value {
        self.emit(value.ty, &value.dims, text)
    }

    fn tuple(&mut self, values: &[Value]) -> String {
        self.line(&tuple_shape(values), &format!("tuple({})", list(values.iter().map(|value| &value.name), ", ")))
    }

    fn untuple(&mut self, tuple: &str, like: &[Value]) -> Vec<Value> {
        like.iter()
            .enumerate()
            .map(|(index, value)| self.like(value, format!("get-tuple-element({tuple}), index={index}")))
            .collect()
    }

    fn dims(&mut self) -> Vec<i64> {
        let mut dims: Vec<i64> = (0..self.rng.usize(1..5)).map(|_| SIZES[self.rng.usize(..SIZES.len())]).collect();
        while dims.iter().product::<i64>() > MOST_ELEMENTS {
            dims.pop();
        }
        dims
    }

    fn pick(&mut self) -> Value {
        let recent = if self.rng.bool() { self.values.len().saturating_sub(2) } else { 0 };
        self.values[self.rng.usize(recent..self.values.len())].clone()
    }

    fn constant(&mut self, ty: &'static str, dims: &[i64], value: i64) -> Value {
        let scalar = self.emit(ty, &[], format!("constant({value})"));
        self.emit(ty, dims, format!("broadcast({}), dimensions={{}}", scalar.name))
    }

    fn convert(&mut self, value: &Value, ty: &'static str) -> Value {
        self.emit(ty, &value.dims, format!("convert({})", value.name))
    }

    /// Brings sums and products back to a few bits.
    fn shrink(&mut self, value: &Value) -> Value {
        let (integer, mask) = (self.convert(value, "s32"), self.constant("s32", &value.dims, 7));
        let low = self.like(&integer, format!("and({}, {})", integer.name, mask.name));
        self.convert(&low, value.ty)
    }

    /// A value of any shape, made from one that there is.
    fn shaped(&mut self, ty: &'static str, dims: &[i64]) -> Value {
        let fitting: Vec<Value> = self.values.iter().filter(|value| value.dims == dims).cloned().collect();
        if !fitting.is_empty() && self.rng.u8(..4) > 0 {
            let value = &fitting[self.rng.usize(..fitting.len())];
            return if value.ty == ty { value.clone() } else { self.convert(value, ty) };
        }
        let source = self.pick();
        let kept: Vec<usize> = (0..dims.len()).filter(|_| self.rng.u8(..4) > 0).collect();
        let small: Vec<i64> = kept.iter().map(|&dimension| dims[dimension]).collect();
        let (have, need) = (source.dims.iter().product::<i64>(), small.iter().product::<i64>());
        let copies = (need + have - 1) / have;
        let repeated = [&[copies], &source.dims[..]].concat();
        let value = self.emit(
            source.ty,
            &repeated,
            format!("broadcast({}), dimensions={{{}}}", source.name, list(1..repeated.len(), ",")),
        );
        let value = self.emit(source.ty, &[copies * have], format!("reshape({})", value.name));
        let value = self.emit(source.ty, &[need], format!("slice({}), slice={{[0:{need}]}}", value.name));
        let value = self.emit(source.ty, &small, format!("reshape({})", value.name));
        let value =
            self.emit(source.ty, dims, format!("broadcast({}), dimensions={{{}}}", value.name, list(kept, ",")));
        self.convert(&value, ty)
    }

    /// Indices that reach a little beyond `size` at both ends.
    fn indices(&mut self, dims: &[i64], size: i64) -> Value {
        let [step, back] = [size / 5 + 1, 2].map(|value| self.constant("s32", dims, value));
        let raw = self.shaped("s32", dims);
        let scaled = self.like(&raw, format!("multiply({}, {})", raw.name, step.name));
        self.like(&raw, format!("subtract({}, {})", scaled.name, back.name))
    }

    fn starts(&mut self, dims: &[i64]) -> String {
        list(dims.iter().map(|&size| self.indices(&[], size).name).collect::<Vec<_>>(), ", ")
    }

    /// Writes a computation of its own, and returns its name.
    fn computation(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let (body, values) = (std::mem::take(&mut self.body), std::mem::take(&mut self.values));
        self.depth += 1;
        write(self);
        (self.depth, self.values, self.names) = (self.depth - 1, values, self.names + 1);
        let inner = std::mem::replace(&mut self.body, body);
        write!(self.finished, "c{} {{\n{inner}}}\n\n", self.names).unwrap();
        format!("c{}", self.names)
    }

    fn scalar_function(&mut self, ty: &'static str, result: &'static str, text: &str, attributes: &str) -> String {
        self.computation(|this| {
            let [a, b] = [0, 1].map(|number| this.emit(ty, &[], format!("parameter({number})")).name);
            this.emit(result, &[], format!("{text}({a}, {b}){attributes}"));
        })
    }

    fn reducer(&mut self, ty: &'static str) -> String {
        let op = ["add", "add", "maximum", "minimum"][self.rng.usize(..4)];
        self.scalar_function(ty, ty, op, "")
    }

    fn steps(&mut self, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            let operand = self.pick();
            let value = match self.rng.u8(..20) {
                _ if operand.dims.is_empty() => self.elementwise(&operand),
                0..5 => self.elementwise(&operand),
                5..10 => self.movement(&operand),
                10..13 => self.indexing(&operand),
                13..16 => self.reduction(&operand),
                16..18 => self.product(&operand),
                _ if self.depth < 2 => self.control_flow(&operand),
                _ => self.update(&operand),
            };
            if value.dims.iter().product::<i64>() <= MOST_ELEMENTS {
                self.values.push(value);
            }
        }
    }

    fn elementwise(&mut self, x: &Value) -> Value {
        let y = self.shaped(x.ty, &x.dims);
        match ["add", "subtract", "multiply", "maximum", "select", "iota"][self.rng.usize(..6)] {
            "select" => {
                let less = self.emit("pred", &x.dims, format!("compare({}, {}), direction=LT", x.name, y.name));
                let z = self.shaped(x.ty, &x.dims);
                self.like(x, format!("select({}, {}, {})", less.name, y.name, z.name))
            }
            "iota" if !x.dims.is_empty() => {
                let dimension = self.rng.usize(..x.dims.len());
                let (iota, x) =
                    (self.emit("s32", &x.dims, format!("iota(), iota_dimension={dimension}")), self.convert(x, "s32"));
                let sum = self.like(&x, format!("add({}, {})", x.name, iota.name));
                self.shrink(&sum)
            }
            "maximum" | "iota" => self.like(x, format!("maximum({}, {})", x.name, y.name)),
            op => {
                let value = self.like(x, format!("{op}({}, {})", x.name, y.name));
                self.shrink(&value)
            }
        }
    }

    fn movement(&mut self, x: &Value) -> Value {
        let (name, mut dims, along) = (&x.name, x.dims.clone(), self.rng.usize(..x.dims.len()));
        let text = match self.rng.u8(..6) {
            0 => {
                let mut order: Vec<usize> = (0..dims.len()).collect();
                self.rng.shuffle(&mut order);
                dims = order.iter().map(|&dimension| x.dims[dimension]).collect();
                format!("transpose({name}), dimensions={{{}}}", list(order, ","))
            }
            1 => {
                self.rng.shuffle(&mut dims);
                if dims.len() > 1 && self.rng.bool() {
                    dims[0] *= dims.pop().unwrap();
                }
                format!("reshape({name})")
            }
            2 => format!("reverse({name}), dimensions={{{along}}}"),
            3 => {
                let parts = dims.iter_mut().map(|size| {
                    let (start, limit, stride) = (
                        self.rng.i64(..=*size / 3).max(0),
                        *size - self.rng.i64(0..=*size / 3),
                        self.rng.i64(-2..6).max(1),
                    );
                    *size = (limit - start + stride - 1) / stride;
                    format!("[{start}:{limit}:{stride}]")
                });
                format!("slice({name}), slice={{{}}}", list(parts.collect::<Vec<_>>(), ","))
            }
            4 => {
                let value = self.shaped(x.ty, &[]);
                let edges = dims.iter_mut().map(|size| {
                    let (low, high, interior) =
                        (self.rng.i64(-(*size / 3)..3), self.rng.i64(-(*size / 3)..3), self.rng.i64(-4..3).max(0));
                    *size += low + high + (*size - 1) * interior;
                    format!("{low}_{high}_{interior}")
                });
                format!("pad({name}, {}), padding={}", value.name, list(edges.collect::<Vec<_>>(), "x"))
            }
            _ => {
                dims[along] = self.rng.i64(1..=dims[along]);
                let other = self.shaped(x.ty, &dims);
                dims[along] += x.dims[along];
                format!("concatenate({}, {name}), dimensions={{{along}}}", other.name)
            }
        };
        self.emit(x.ty, &dims, text)
    }

    fn window(&mut self, dims: &[i64]) -> Vec<i64> {
        dims.iter().map(|&size| [1, size, self.rng.i64(1..=size)][self.rng.usize(..3)]).collect()
    }

    fn update(&mut self, x: &Value) -> Value {
        let (window, starts) = (self.window(&x.dims), self.starts(&x.dims));
        let update = match self.rng.bool() {
            true => self.shaped(x.ty, &window),
            false => {
                let from = self.starts(&x.dims);
                self.emit(
                    x.ty,
                    &window,
                    format!("dynamic-slice({}, {from}), dynamic_slice_sizes={{{}}}", x.name, list(&window, ",")),
                )
            }
        };
        self.like(x, format!("dynamic-update-slice({}, {}, {starts})", x.name, update.name))
    }

    fn indexing(&mut self, x: &Value) -> Value {
        let (along, count, mut window) =
            (self.rng.usize(..x.dims.len()), [1, 3, 20][self.rng.usize(..3)], self.window(&x.dims));
        window[along] = window[along].min(3);
        let (dims, inner) = ([&[count], &window[..]].concat(), list(1..=window.len(), ","));
        let indices = self.indices(&[count, 1], x.dims[along]).name;
        match self.rng.u8(..4) {
            0 => self.update(x),
            1 => {
                let numbers =
                    format!("offset_dims={{{inner}}}, collapsed_slice_dims={{}}, start_index_map={{{along}}}");
                self.emit(
                    x.ty,
                    &dims,
                    format!(
                        "gather({}, {indices}), {numbers}, index_vector_dim=1, slice_sizes={{{}}}",
                        x.name,
                        list(window, ",")
                    ),
                )
            }
            2 => {
                let (updates, reducer) = (self.shaped(x.ty, &dims).name, self.reducer(x.ty));
                let numbers = format!(
                    "update_window_dims={{{inner}}}, inserted_window_dims={{}}, scatter_dims_to_operand_dims={{{along}}}"
                );
                let sums = self.like(
                    x,
                    format!(
                        "scatter({}, {indices}, {updates}), {numbers}, index_vector_dim=1, to_apply={reducer}",
                        x.name
                    ),
                );
                self.shrink(&sums)
            }
            _ => {
                let direction = if self.rng.bool() { ", direction=LT" } else { ", direction=GT" };
                let comparator = self.scalar_function(x.ty, "pred", "compare", direction);
                self.like(x, format!("sort({}), dimensions={{{along}}}, to_apply={comparator}", x.name))
            }
        }
    }

    fn reduction(&mut self, x: &Value) -> Value {
        let (reducer, along, zero) =
            (self.reducer(x.ty), self.rng.usize(..x.dims.len()), self.constant(x.ty, &[], 0).name);
        let value = if self.rng.u8(..3) > 0 {
            let (reduced, kept): (Vec<usize>, Vec<usize>) =
                (0..x.dims.len()).partition(|&d| d == along || self.rng.u8(..3) == 0);
            let (dims, initial) = (
                kept.iter().map(|&d| x.dims[d]).collect::<Vec<_>>(),
                if self.rng.bool() { zero } else { self.shaped(x.ty, &[]).name },
            );
            self.emit(
                x.ty,
                &dims,
                format!("reduce({}, {initial}), dimensions={{{}}}, to_apply={reducer}", x.name, list(reduced, ",")),
            )
        } else {
            let (length, mut dims) = (x.dims[along], x.dims.clone());
            let (size, stride, low, high) = match self.rng.u8(..4) {
                0 => (length, 1, length - 1, 0),
                1 => (length, 1, 0, length - 1),
                _ => (self.rng.i64(1..=length.min(12)), self.rng.i64(1..4), self.rng.i64(0..3), self.rng.i64(0..3)),
            };
            dims[along] = (length + low + high - size) / stride + 1;
            let only = |value: String, others: &str| {
                list((0..dims.len()).map(|d| if d == along { &value } else { others }), "x")
            };
            let window = format!(
                "size={} stride={} pad={}",
                only(size.to_string(), "1"),
                only(stride.to_string(), "1"),
                only(format!("{low}_{high}"), "0_0")
            );
            self.emit(
                x.ty,
                &dims,
                format!("reduce-window({}, {zero}), window={{{window}}}, to_apply={reducer}", x.name),
            )
        };
        self.shrink(&value)
    }

    fn product(&mut self, x: &Value) -> Value {
        let columns = SIZES[self.rng.usize(..SIZES.len() - 2)];
        let result = if x.ty == "s8" && self.rng.bool() { "s32" } else { x.ty };
        let value = if let &[batch, length, features] = &x.dims[..]
            && self.rng.bool()
        {
            let (taps, stride, groups) =
                (self.rng.i64(1..=length.min(5)), self.rng.i64(1..3), if self.rng.u8(..4) == 0 { features } else { 1 });
            let outputs = groups * if groups > 1 { 1 } else { columns };
            let kernel = self.shaped(x.ty, &[taps, features / groups, outputs]).name;
            let (dilation, low, reversed) = (self.rng.i64(1..4), self.rng.i64(0..4), self.rng.u8(..2));
            let window =
                format!("size={taps} stride={stride} pad={low}_1 lhs_dilate={dilation} rhs_reversal={reversed}");
            self.emit(
                result,
                &[batch, ((length - 1) * dilation + low + 2 - taps) / stride + 1, outputs],
                format!(
                    "convolution({}, {kernel}), window={{{window}}}, dim_labels=b0f_0io->b0f, feature_group_count={groups}",
                    x.name
                ),
            )
        } else {
            let summed = self.rng.usize(..x.dims.len());
            let (batch, free): (Vec<usize>, Vec<usize>) =
                (0..x.dims.len()).filter(|&d| d != summed).partition(|_| self.rng.u8(..3) == 0);
            let (mut dims, is_transposed) = (batch.iter().map(|&d| x.dims[d]).collect::<Vec<_>>(), self.rng.bool());
            let matrix = if is_transposed { [columns, x.dims[summed]] } else { [x.dims[summed], columns] };
            let rhs = self.shaped(x.ty, &[&dims[..], &matrix].concat()).name;
            dims.extend(free.iter().map(|&d| x.dims[d]).chain([columns]));
            let lhs_dims = format!("lhs_batch_dims={{{}}}, lhs_contracting_dims={{{summed}}}", list(&batch, ","));
            let rhs_dims = format!(
                "rhs_batch_dims={{{}}}, rhs_contracting_dims={{{}}}",
                list(0..batch.len(), ","),
                batch.len() + usize::from(is_transposed)
            );
            self.emit(result, &dims, format!("dot({}, {rhs}), {lhs_dims}, {rhs_dims}", x.name))
        };
        self.shrink(&value)
    }

    /// A computation from a tuple to one like it, whose first element goes up by one.
    fn transformation(&mut self, state: &[Value]) -> String {
        self.computation(|this| {
            let tuple = this.line(&tuple_shape(state), "parameter(0)");
            let before = this.untuple(&tuple, state);
            this.values.clone_from(&before);
            this.steps(4);
            let one = this.constant("s32", &[], 1);
            let mut after = vec![this.like(&one, format!("add({}, {})", before[0].name, one.name))];
            for old in &before[1..] {
                after.push(match this.rng.u8(..4) {
                    0 => old.clone(),
                    1 if !old.dims.is_empty() => this.update(old),
                    _ => this.shaped(old.ty, &old.dims),
                });
            }
            this.tuple(&after);
        })
    }

    fn control_flow(&mut self, x: &Value) -> Value {
        let state = [self.constant("s32", &[], 0), x.clone(), self.shaped(x.ty, &x.dims), self.pick()];
        let (tuple, shape, first) = (self.tuple(&state), tuple_shape(&state), self.transformation(&state));
        let result = if self.rng.bool() {
            let condition = self.computation(|this| {
                let (tuple, trips) = (this.line(&shape, "parameter(0)"), this.rng.i64(0..4));
                let (count, limit) = (this.untuple(&tuple, &state[..1]), this.constant("s32", &[], trips));
                this.emit("pred", &[], format!("compare({}, {}), direction=LT", count[0].name, limit.name));
            });
            self.line(&shape, &format!("while({tuple}), condition={condition}, body={first}"))
        } else {
            let (second, selector) = (self.transformation(&state), self.indices(&[], 0).name);
            self.line(
                &shape,
                &format!("conditional({selector}, {tuple}, {tuple}), branch_computations={{{first}, {second}}}"),
            )
        };
        let mut results = self.untuple(&result, &state);
        self.values.extend(results.drain(2..));
        results.remove(1)
    }
}
