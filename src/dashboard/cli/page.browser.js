// The dashboard's script, which runs in the browser.
const ask = (path, method) => fetch(path, { method, headers: { authorization: `Bearer ${location.hash.slice(1)}` } });
const [boxes, notice, kill] = ["boxes", "notice", "kill"].map((id) => document.getElementById(id));
let shown = "";
async function refresh() {
  try {
    const reply = await ask("/boxes");
    const text = await reply.text();
    if (!reply.ok) boxes.textContent = text;
    else if (text !== shown && getSelection().isCollapsed) boxes.innerHTML = shown = text;
  } catch {
    boxes.textContent = "The dashboard has stopped. Run walledbox dashboard again.";
  }
  if (!boxes.firstElementChild) shown = "";
  setTimeout(refresh, document.hidden ? 30000 : 2000);
}
kill.onclick = async () => {
  if (!confirm("Stop every box now? Nothing starts until you run walledbox release.")) return;
  notice.textContent = "Stopping every box...";
  notice.textContent = await ask("/kill", "POST").then(
    (reply) => reply.text(),
    () => "THE KILL IS NOT CONFIRMED. Run walledbox kill.",
  );
};
void refresh();
