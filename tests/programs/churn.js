// Makes a function, runs it under a thread name like its own, and lets it be collected; over and
// over, so that addresses are used again. It is killed in the last round.
const fs = require("fs");

for (let round = 0; ; round++) {
  fs.writeFileSync("/proc/self/comm", `round${round}`);
  let work = (0, eval)(`(function round${round}_(count) {
    let x = ${round};
    for (let i = 0; i < count; i++) x = (Math.imul(x, 31) + i) | 0;
    return x;
  })`);
  const end = process.cpuUsage().user + (round < 11 ? 50000 : 400000);
  while (process.cpuUsage().user < end) work(100000);
  if (round === 11) process.kill(process.pid, "SIGKILL");
  work = null;
  gc();
  gc();
}
