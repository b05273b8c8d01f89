// A client of Nearby for a browser. It has no dependencies, and touches no page.

// Problem is a refusal by the server. Programs read its code; people read its message.
export class Problem extends Error {
  constructor(response, body) {
    super(body.detail ?? `the server answered ${response.status}`);
    this.status = response.status;
    this.code = body.code;
    this.retryAfterMs = 1000 * Number(response.headers.get("Retry-After"));
  }
}

export class Nearby {
  #server;
  #token;
  #watch = null;
  #fix = null;
  #fixSent = false;

  constructor(server, token) {
    this.#server = server;
    this.#token = token;
  }

  async call(method, path, body) {
    const response = await fetch(this.#server + path, {
      method,
      headers: { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(15_000),
    });
    if (!response.ok) throw new Problem(response, await response.json().catch(() => ({})));
    return response.status === 204 ? null : response.json();
  }

  async notice() {
    const { notices } = await this.call("GET", "/v1/notices");
    return notices.find((notice) => notice.purpose === "nearby");
  }

  consent(notice) {
    return this.call("PUT", "/v1/me/consents/nearby", { notice_version: notice.version, source: "browser example" });
  }

  // Sharing stops on this device at once. If this rejects, the server still holds the consent.
  withdraw() {
    this.stopWatching();
    return this.call("DELETE", "/v1/me/consents/nearby");
  }

  // Call this only after consent: it is what makes the browser ask for the location.
  watch(onFix, onError) {
    this.#watch ??= navigator.geolocation.watchPosition((fix) => {
      this.#fix = fix;
      this.#fixSent = false;
      onFix();
    }, (error) => {
      if (error.code === error.PERMISSION_DENIED) this.stopWatching();
      onError(error);
    }, { maximumAge: 30_000 });
  }

  stopWatching() {
    if (this.#watch !== null) navigator.geolocation.clearWatch(this.#watch);
    this.#watch = this.#fix = null;
  }

  get hasFix() {
    return this.#fix !== null;
  }

  // Sends the newest fix, or a heartbeat if the server already has it.
  stayPresent() {
    return this.#fixSent ? this.#whilePresent("/v1/me/heartbeat") : this.#sendFix();
  }

  async search(radiusM) {
    return (await this.#whilePresent("/v1/nearby", { radius_m: radiusM, limit: 20 })).people;
  }

  // The server forgets a position when it restarts, or when the tab has slept for long.
  async #whilePresent(path, body) {
    try {
      return await this.call("POST", path, body);
    } catch (error) {
      if (error.code !== "not_present" || !this.hasFix) throw error;
      await this.#sendFix();
      return this.call("POST", path, body);
    }
  }

  async #sendFix() {
    const fix = this.#fix;
    const receipt = await this.call("PUT", "/v1/me/position", {
      lat: fix.coords.latitude,
      lon: fix.coords.longitude,
      accuracy_m: fix.coords.accuracy,
      age_ms: Math.max(0, Date.now() - fix.timestamp),
    });
    // A jump that the server holds back needs a second report to confirm it.
    this.#fixSent = fix === this.#fix && receipt.result !== "held";
    return receipt;
  }
}
