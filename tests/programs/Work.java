/** All the time is in Mixer.mix, which is inlined in crunch, under drive. */
public class Work {
    static int crunch(int x) {
        for (int i = 0; i < 20000; i++)
            x = Mixer.mix(x, i); // line: crunch
        return x;
    }

    static int drive(int x) {
        return crunch(x) + 1; // line: drive
    }

    public static void main(String[] args) {
        int x = 1;
        for (int i = Integer.parseInt(args[0]); i > 0; i--)
            x = drive(x);
        System.out.println(x);
    }
}
