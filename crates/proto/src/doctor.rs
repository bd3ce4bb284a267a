//! Explain and doctor.

methods! {}
