// Makes a function, runs it under a thread name like its own, and lets it be collected; over and
// over, so that addresses are used again. It is killed in the last turn.
const fs = require("fs");

for (let turn = 0; ; turn++) {
  fs.writeFileSync("/proc/self/comm", `turn${turn}`);
  let work = (0, eval)(`(function turn${turn}_(count) {
    let x = ${turn};
    for (let i = 0; i < count; i++) x = (Math.imul(x, 31) + i) | 0;
    return x;
  })`);
  const end = process.cpuUsage().user + (turn < 11 ? 50000 : 400000);
  while (process.cpuUsage().user < end) work(100000);
  if (turn === 11) process.kill(process.pid, "SIGKILL");
  work = null;
  gc();
  gc();
}
