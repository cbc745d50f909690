// Dialogs, forms, the sign-in link and the keyboard's shortcuts.

addEventListener("click", ({ target }) => {
  if (target.matches("[data-opens]")) target.nextElementSibling.showModal();
  if (target.matches("[data-closes]")) target.closest("dialog").close();
});

// A live update leaves a touched form alone. A closed dialog forgets, or it would act on old facts.
addEventListener("input", ({ target }) => target.form?.toggleAttribute("data-touched", true));
addEventListener("close", ({ target }) => target.querySelector("form").removeAttribute("data-touched"), { capture: true });

// A filter's URL holds only what was filled in.
addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  for (const [name, value] of [...formData]) {
    if (value.trim()) formData.set(name, value.trim());
    else formData.delete(name);
  }
});

// An action is sent in the background, so that a refusal is shown beside what was typed.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form));
    const reply = await fetch(form.action, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });
    if (reply.redirected) return location.assign(reply.url);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    complain(form, page.getElementById("problem")?.textContent ?? `the server answered ${reply.status}`);
  } catch {
    complain(form, "the server did not answer, so this may or may not have been done");
  }
  form.ariaBusy = null;
});

/** @param {HTMLFormElement} form @param {string} text */
function complain(form, text) {
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: text });
  const footer = form.querySelector("footer");
  if (!footer) return document.getElementById("news").replaceChildren(problem);
  form.toggleAttribute("data-touched", true);
  form.querySelector(".problem")?.remove();
  footer.before(problem);
}

function followSignInLink() {
  const form = document.getElementById("sign-in");
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!form || !token) return;
  history.replaceState(null, "", location.pathname + location.search);
  form.token.value = token;
  form.requestSubmit();
}
addEventListener("hashchange", followSignInLink);
followSignInLink();

let lastKey = "";
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  if (lastKey === "g") document.querySelector(`#nav [data-key="${CSS.escape(event.key)}"]`)?.click();
  if (event.key === "/") {
    event.preventDefault();
    document.querySelector(".find input")?.focus();
  }
  lastKey = event.key;
});
