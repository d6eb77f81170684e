//! The parts of a model that an idea can replace.

use std::any::Any;

use tch::Tensor;

use super::{Activation, Forward, Gru, Layer, Scope, SelfAttention};
use crate::error::expect_shape;
use crate::ops::Pointwise;
use crate::training::Stack;
use crate::{Error, Hooks, Replacement, Result, Run};

/// The place where a part goes.
pub struct Site<'a> {
    scope: Scope,
    run: &'a Run,
    inputs: i64,
    width: i64,
    heads: i64,
}

impl Site<'_> {
    /// Where the part's parameters belong. Its path tells one site from another.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The run, with its knobs.
    pub fn run(&self) -> &Run {
        self.run
    }

    /// The size of the last axis of the part's input.
    pub fn inputs(&self) -> i64 {
        self.inputs
    }

    /// The size of the last axis of the part's output.
    pub fn width(&self) -> i64 {
        self.width
    }

    /// The number of heads, for attention; otherwise 1.
    pub fn heads(&self) -> i64 {
        self.heads
    }
}

/// A layer that is the model's own or an idea's. An idea's has the shape of its output checked.
pub struct Part {
    layer: Box<dyn Layer>,
    width: i64,
    /// Names the part and its idea, if it is a replacement.
    replaced: Option<String>,
}

impl Part {
    pub(crate) fn pointwise(&self) -> Option<Pointwise> {
        let layer: &dyn Any = self.layer.as_ref();
        layer.downcast_ref::<Activation>().map(|activation| activation.pointwise())
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.pointwise() == Some(Pointwise::Identity)
    }
}

impl Layer for Part {
    fn forward(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let y = self.layer.forward(x, pass)?;
        if let Some(part) = &self.replaced {
            let mut expected = x.size();
            expected.pop();
            expected.push(self.width);
            expect_shape(&y, &expected, || format!("the output of {part}"))?;
        }
        Ok(y)
    }

    fn forward_last(&self, x: &Tensor, pass: &mut Forward) -> Result<Tensor> {
        let y = self.layer.forward_last(x, pass)?;
        if let Some(part) = &self.replaced {
            expect_shape(&y, &[x.size3()?.0, self.width], || format!("the last token from {part}"))?;
        }
        Ok(y)
    }
}

type Hook = fn(&mut dyn Hooks, &Site) -> Replacement<dyn Layer>;
type PartKind = (&'static str, Hook);

const ACTIVATION: PartKind = ("activation", |hooks, site| hooks.activation(site));
const NORM: PartKind = ("norm", |hooks, site| hooks.norm(site));
const ATTENTION: PartKind = ("attention", |hooks, site| hooks.attention(site));
const RECURRENT: PartKind = ("recurrent layer", |hooks, site| hooks.recurrent(site));

/// Hands a model its replaceable parts. A model that asks here is open to every idea about those parts.
pub struct Parts<'a> {
    stack: &'a mut Stack,
    run: &'a Run,
    offered: Vec<&'static str>,
}

impl<'a> Parts<'a> {
    pub(crate) fn new(stack: &'a mut Stack, run: &'a Run) -> Self {
        Self { stack, run, offered: Vec::new() }
    }

    /// The run, with its knobs and shapes.
    pub fn run(&self) -> &'a Run {
        self.run
    }

    /// An activation on `[.., width]`.
    pub fn activation(&mut self, scope: &Scope, width: i64, default: Activation) -> Result<Part> {
        self.part(ACTIVATION, self.site(scope, width), |_| Ok(default))
    }

    /// A normalisation of `[.., width]`. For a model that has none, `default` gives [`Activation::Identity`].
    pub fn norm<L: Layer>(&mut self, scope: &Scope, width: i64, default: fn(&Scope, i64) -> Result<L>) -> Result<Part> {
        self.part(NORM, self.site(scope, width), |scope| default(scope, width))
    }

    /// Self-attention on `[batch, tokens, width]`.
    pub fn attention(&mut self, scope: &Scope, width: i64, heads: i64) -> Result<Part> {
        self.part(ATTENTION, Site { heads, ..self.site(scope, width) }, |scope| SelfAttention::new(scope, width, heads))
    }

    /// A recurrent layer, by default a GRU, from `[batch, steps, inputs]` to `[batch, steps, width]`.
    pub fn recurrent(&mut self, scope: &Scope, inputs: i64, width: i64) -> Result<Part> {
        self.part(RECURRENT, Site { inputs, ..self.site(scope, width) }, |scope| Gru::new(scope, inputs, width))
    }

    fn site(&self, scope: &Scope, width: i64) -> Site<'a> {
        Site { scope: scope.clone(), run: self.run, inputs: width, width, heads: 1 }
    }

    fn part<L: Layer>(
        &mut self,
        (kind, hook): PartKind,
        site: Site,
        default: impl FnOnce(&Scope) -> Result<L>,
    ) -> Result<Part> {
        self.offered.push(kind);
        let (layer, replaced): (Box<dyn Layer>, _) = match self.stack.sole(kind, |hooks| hook(hooks, &site))? {
            Some((idea, layer)) => (layer, Some(format!("{idea}'s {kind} at {}", site.scope.path()))),
            None => (Box::new(default(&site.scope)?), None),
        };
        Ok(Part { layer, width: site.width, replaced })
    }

    /// Refuses an idea that replaces a kind of part that the model never asked for. It would change
    /// nothing, and pass for an idea with no effect.
    pub(crate) fn refuse_unused(self) -> Result<()> {
        for (kind, hook) in [ACTIVATION, NORM, ATTENTION, RECURRENT] {
            if self.offered.contains(&kind) {
                continue;
            }
            let site = Site { heads: 2, ..self.site(&Scope::root(0, 0, tch::Device::Cpu), 32) };
            if let Some((idea, _)) = self.stack.sole(kind, |hooks| hook(hooks, &site))? {
                let (model, track) = (self.run.model(), self.run.track());
                return Err(Error::unfit(format!(
                    "{idea} replaces the {kind}, and {model} on {track} has none; try another --model"
                )));
            }
        }
        Ok(())
    }
}
