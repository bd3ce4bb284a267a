//! Who reads what, and each loss that no agent reports.

pub use crate::wire::doctor::{
    Cause, Cell, Code, Column, Diagnosis, Doctor, DoctorParams, Edit, Explain, ExplainParams, Explanation,
    Finding, Fix, Position, Range, Row, Severity, Subject, Verdict,
};
