// The server's API or, in a saved report, its answers.

const answers = JSON.parse(byID('answers').textContent || 'null');
const isLive = !answers;

// A browser may refuse storage, above all to a file.
function remembered(storage, key, value) {
  try {
    if (value) window[storage].setItem(key, value);
    return window[storage].getItem(key);
  } catch {
    return value;
  }
}

let token;

// takeToken moves the token out of the address, so that a copied link does not have it.
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get('token');
  if (given) history.replaceState(null, '', location.pathname);
  token = remembered('sessionStorage', 'token', given) ?? token;
}

// A baseline may give a finding any id.
const findingEndpoint = id => `findings/${isLive ? encodeURIComponent(id) : id}`;

async function ask(endpoint, {path, method, body} = {}) {
  if (answers) {
    const answer = answers[path ? `${endpoint}?path=${path}` : endpoint];
    if (!answer) throw new Error('the file is not in this report');
    return answer;
  }
  const response = await fetch(`api/v1/${endpoint}${path ? `?path=${encodeURIComponent(path)}` : ''}`, {
    method, body: JSON.stringify(body), headers: token ? {Authorization: `Bearer ${token}`} : {},
  }).catch(() => {
    throw new Error('the server does not answer\n  Start it again with: memward serve');
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// follow gives a function that asks again, and calls show if the answer has changed.
function follow(endpoint, show) {
  let before;
  return async () => {
    const answer = await ask(endpoint), text = JSON.stringify(answer);
    if (text === before) return;
    await show(answer);
    before = text;
  };
}
