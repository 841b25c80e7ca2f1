class Mixer {
    static int mix(int x, int i) {
        return x * 31 + (i ^ x >>> 3) / (x | 1) + i / (x | 3); // line: mix
    }
}
