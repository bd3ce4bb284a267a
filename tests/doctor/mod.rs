//! Explain and doctor.
