// Where the viewer is lives in the address, so that links, reloads and Back all work.

const HOUR = 3_600_000;
const FIVE_MINUTES = 300_000;
const HOURS = { "1h": 1, "6h": 6, "24h": 24, "7d": 168, "30d": 720 };

export const PERIODS = { "1h": "1 h", "6h": "6 h", "24h": "24 h", "7d": "7 d", "30d": "30 d", all: "All" };

export function place() {
  const query = new URLSearchParams(location.hash.slice(1));
  const [start, end] = ["start", "end"].map((name) => Date.parse(query.get(name)));
  const named = Object.hasOwn(PERIODS, query.get("period")) ? query.get("period") : "24h";
  return {
    target: query.get("target"),
    compare: query.getAll("compare"),
    ...(start < end ? { start: iso(start), end: iso(end) } : { period: named }),
  };
}

export function link(changes) {
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries({ ...place(), ...changes })) {
    for (const value of [given ?? []].flat()) query.append(name, value);
  }
  return `#${query}`;
}

export function go(changes) {
  location.hash = link(changes);
}

export const iso = (time) => new Date(time).toISOString();

const rounded = (time, way) => way(Date.parse(time) / FIVE_MINUTES) * FIVE_MINUTES;

// A named period ends now, or for an archive at its last post, and starts no sooner than the data.
export function periodOf(status) {
  const { period, start, end } = place();
  // As the API widens it, so that the title says what is counted.
  if (!period) return { start: iso(rounded(start, Math.floor)), end: iso(rounded(end, Math.ceil)) };
  if (period === "all") return { start: status.start, end: status.end };
  const [first, last] = [status.start, status.end].map(Date.parse);
  const now = rounded(status.now, Math.ceil);
  const until = now - last > 24 * HOUR || first >= now ? last : now;
  return { start: iso(Math.max(first, until - HOURS[period] * HOUR)), end: iso(until) };
}
