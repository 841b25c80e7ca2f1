// All the time is in crunch, under drive.

/** @param {number} x */
function crunch(x) {
  for (let i = 0; i < 300000; i++)
    x = (Math.imul(x, 31) / (i | 1) + i) | 0; // line: crunch
  return x;
}

function drive() {
  const end = process.cpuUsage().user + 400000;
  for (let x = 1; process.cpuUsage().user < end; ) x = crunch(x);
}

drive();
