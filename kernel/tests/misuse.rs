//! Misuse that must not compile, with the messages that users get for it.
//!
//! The compiler words a message about a closure by the length of its file's path. A case that has one needs a
//! name so long that the folder of the checkout makes no difference.

#[rustversion::attr(not(stable(1.95)), ignore = "the messages are those of Rust 1.95")]
#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
