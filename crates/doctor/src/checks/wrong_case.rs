//! A name in the wrong letter case.

use instructd_proto::wire::doctor::Code;

use super::check::Check;
use super::misnamed;

pub static CHECK: Check = Check {
    surveyed: |survey| {
        misnamed::find(survey, Code::WrongCase, |name| {
            format!("agents look for {name}, in exactly that letter case")
        })
    },
    edit: |_, loss| misnamed::rename(&loss.path, loss.other.as_ref()?),
    ways: |snapshot, losses| misnamed::ways(snapshot, &losses[0].path, losses[0].other.as_deref()),
    ..Check::of(Code::WrongCase, |snapshot, loss| misnamed::advice(snapshot, loss.other.as_deref()))
};
