//! What can go wrong with a custom call, when it is compiled and when it runs.

/// What a handler fails with: any error, or a string by `.into()`.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// Why a custom call cannot be compiled.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message shows what the fields are")]
pub enum BindError {
    /// Nothing is registered under the call's target.
    #[error("no handler for the custom call target `{0}`; load a library that has one with --ffi, or register one")]
    UnknownTarget(String),
    /// The handler does not accept the call's operands, results or attributes.
    #[error("custom call `{target}`: {cause}")]
    Refused { target: String, cause: HandlerError },
}

/// A handler's error or panic.
#[derive(Debug, thiserror::Error)]
#[error("custom call `{target}` failed: {cause}")]
pub struct CallError {
    /// The call's target.
    pub target: String,
    /// What the handler returned.
    pub cause: HandlerError,
}
