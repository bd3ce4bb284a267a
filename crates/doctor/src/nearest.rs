//! The name that a wrong one may stand for.

/// The one of `names` that differs from `sought` in the fewest letters, if those are few.
pub fn typo_of<'n>(sought: &str, names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let (sought, most) = (sought.to_lowercase(), (sought.len() / 4).min(2));
    let near = names.filter(|name| name.len().abs_diff(sought.len()) <= most);
    let distances = near.map(|name| (strsim::osa_distance(&sought, &name.to_lowercase()), name));
    distances.filter(|(distance, _)| *distance <= most).min().map(|(_, name)| name)
}

/// The same, or else the one that has all of its words or only its first ones, as `test` has for `test:unit`.
pub fn name_like<'n>(sought: &str, names: impl Iterator<Item = &'n str> + Clone) -> Option<&'n str> {
    fn words(name: &str) -> Vec<&str> {
        name.split([':', '-', '_']).collect()
    }
    let own = words(sought);
    let rank = |name: &'n str| {
        let other = words(name);
        let shared = other.iter().filter(|word| own.contains(word)).count();
        (shared == own.len() || own.starts_with(&other))
            .then(|| (own.len().abs_diff(other.len()), other[0] != own[0], name))
    };
    typo_of(sought, names.clone()).or_else(|| names.filter_map(rank).min().map(|it| it.2))
}
