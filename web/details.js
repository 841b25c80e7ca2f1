"use strict";
// What was recorded, and what is wrong with it.

/** @param {Store} store */
function warningsOf({ data, view }) {
  return [...data.warnings, ...view.notes];
}

class Details {
  /** @param {Store} store */
  constructor(store) {
    this.store = store;
  }

  focus() {
    byId("details").focus();
  }

  render = derived(
    () => [this.store.view],
    () => {
      const { details, version, binaries } = this.store.data;
      const warnings = element("div", "");
      for (const text of warningsOf(this.store)) warnings.append(element("p", "warning", text));
      byId("details").replaceChildren(
        ...(warnings.hasChildNodes() ? [element("h2", "", "Warnings"), warnings] : []),
        element("h2", "", "Recording"),
        factList([...details, ["Page made by", `perch ${version}`]]),
        element("h2", "", "Binaries"),
        factList(
          binaries.filter(({ name, path }) => name !== path).map(({ name, path }) => [name, path]),
        ),
      );
    },
  );
}
