// As data_types.c.
pub struct Particle {
    pub mass: u64,
    pub charge: u32,
    pub next: Option<Box<Particle>>,
}

/* struct data_types::Particle (mass) */
#[no_mangle]
pub fn in_slice(all: &[Particle], i: usize) -> u64 {
    all[i].mass
}

/* struct data_types::Particle (charge) */
#[no_mangle]
pub fn in_vector(all: &Vec<Particle>, i: usize) -> u32 {
    all[i].charge
}

/* struct data_types::Particle (next.{<tag>|Some.__0}), struct data_types::Particle (charge) */
#[no_mangle]
pub fn in_option(particle: &Particle) -> u32 {
    particle.next.as_ref().map_or(0, |next| next.charge)
}
