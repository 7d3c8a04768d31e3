//! The inspector, through its routes and through its page, on a model that only these tests know.

mod editing;
mod experiments;
mod guards;
mod page;
mod page_habits;
mod search;
mod served;
mod time;
mod views;
mod yard;
