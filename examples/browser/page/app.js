import { Nearby } from "./nearby.js";

const refreshMs = 5000;
const $ = (id) => document.getElementById(id);
let nearby, notice, timer;
// Each change of screen starts a new visit, so that a late reply to an earlier one is dropped.
let visit = 0;

async function signIn() {
  sessionStorage.session ??= await (await fetch("sign-in", { method: "POST" })).text();
  const { server, token } = JSON.parse(sessionStorage.session);
  nearby = new Nearby(server, token);
  let me;
  try {
    me = await nearby.call("GET", "/v1/me");
  } catch (error) {
    sessionStorage.removeItem("session");
    throw error;
  }
  await (me.consents.nearby.granted ? share() : ask());
}

function show(screen, status = "") {
  visit++;
  clearTimeout(timer);
  $("ask").hidden = screen !== "ask";
  $("sharing").hidden = screen !== "sharing";
  $("people").replaceChildren();
  $("empty").hidden = true;
  $("status").textContent = status;
}

async function ask(status) {
  nearby.stopWatching();
  show(null, status);
  notice = await nearby.notice();
  $("notice").textContent = notice.text;
  show("ask", status);
}

function share() {
  show("sharing", "Waiting for your location…");
  let waiting = true;
  nearby.watch(() => {
    if (waiting) refresh();
    waiting = false;
  }, (error) => {
    if (error.code === error.PERMISSION_DENIED) {
      show("sharing", "The browser refused your location. Allow it for this site, then reload.");
      nearby.call("DELETE", "/v1/me/position").catch(report);
    } else if (waiting) {
      $("status").textContent = "Your location is not known yet.";
    }
  });
}

async function refresh() {
  if (!nearby.hasFix) return;
  const mine = ++visit;
  let wait = refreshMs;
  clearTimeout(timer);
  try {
    await nearby.stayPresent();
    const people = await nearby.search(Number($("radius").value));
    if (mine !== visit) return;
    $("people").replaceChildren(...people.map(row));
    $("empty").hidden = people.length > 0;
    $("status").textContent = "";
  } catch (error) {
    if (mine !== visit) return;
    if (error.code === "consent_required" || error.code === "consent_outdated") {
      return ask("Your consent is needed again.").catch(report);
    }
    report(error);
    wait = Math.max(wait, error.retryAfterMs ?? 0);
  }
  timer = setTimeout(refresh, wait);
}

// A card is whatever another person wrote, so it only ever becomes text.
function row({ id, bucket_m, card }) {
  const item = $("person").content.cloneNode(true);
  const name = typeof card?.nickname === "string" && card.nickname.trim() ? card.nickname.trim() : "Someone";
  item.querySelector(".initial").textContent = [...name][0];
  item.querySelector(".name").textContent = name;
  item.querySelector(".distance").textContent = `within ${bucket_m < 1000 ? `${bucket_m} m` : `${bucket_m / 1000} km`}`;
  item.querySelector("button").onclick = () => nearby.call("PUT", `/v1/me/blocks/${id}`).then(refresh, report);
  return item;
}

function report(error) {
  $("status").textContent = `That did not work: ${error.message}.`;
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  const card = { nickname: $("nickname").value };
  nearby.consent(notice).then(() => nearby.call("PATCH", "/v1/me", { card })).then(share, report);
};

$("withdraw").onclick = () => {
  show("sharing", "Turning off…");
  nearby.withdraw().then(() => ask("Turned off. Nobody can see you.").catch(report), (error) => {
    $("status").textContent = `Not turned off yet: ${error.message}. Please try again.`;
  });
};

$("radius").onchange = $("refresh").onclick = refresh;
signIn().catch(report);
