// Requests to the server. A failure is thrown as an Error with the server's words and `status`.

export async function api(method, path, body) {
  let response;
  try {
    const data = body === undefined || body instanceof Uint8Array ? body : JSON.stringify(body);
    response = await fetch(`api/${path}`, { method, body: data });
  } catch {
    throw new Error("The server does not answer. Is schotten play --web still running?");
  }
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const message = answer.error ?? `The server failed with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
