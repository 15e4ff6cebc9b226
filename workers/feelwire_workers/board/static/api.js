const PATIENCE_MS = 20_000;
const EXPORT_PATIENCE_MS = 300_000;

export const saveToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

export async function request(path, parameters = {}, patience = PATIENCE_MS) {
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries(parameters)) {
    for (const value of [given ?? []].flat()) query.append(name, value);
  }
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {};
  const signal = AbortSignal.timeout(patience);
  const response = await fetch(`api/v1/${path}?${query}`, { headers, signal }).catch(() => {
    throw new Error("the board's server does not answer");
  });
  if (response.ok) return response;
  const { detail = `status ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: response.status });
}

export const get = async (path, parameters) => (await request(path, parameters)).json();

// A plain link could not carry the token.
export async function download(parameters) {
  const href = URL.createObjectURL(await (await request("export.csv", parameters, EXPORT_PATIENCE_MS)).blob());
  const link = document.createElement("a");
  Object.assign(link, { href, download: `feelwire-${parameters.table}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}
