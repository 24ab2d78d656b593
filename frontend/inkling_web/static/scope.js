// Who sees typed text. Its scope is a list of collections, and a reader needs the right to all of them.
import { USER } from "./api.js";
import { field, fill, h, select } from "./dom.js";
import { formatList } from "./format.js";

const serializeScope = (scope) => JSON.stringify(scope.toSorted());

export const listCollections = ({ files }) => [...new Set(files.map((file) => file.collection))].sort();

export const isSameScope = (first, second) => serializeScope(first) === serializeScope(second);

export const describeScope = (scope) =>
  `Readers of ${["", "both ", "all of "][Math.min(scope.length, 3) - 1]}${formatList(scope)}`;

/** Shows the scope of text about `picture`, and offers a choice where there is one. The default is the most private. */
export class ScopeControl {
  element = h("div.scope");

  constructor(picture, label, { scope = listCollections(picture), excludedScopes = [] } = {}) {
    this.scope = scope;
    const collections = listCollections(picture);
    const scopes = [scope, collections, ...collections.map((name) => [name])]
      .filter((each) => !excludedScopes.some((excluded) => isSameScope(each, excluded)));
    const choices = [...new Map(scopes.map((each) => [serializeScope(each), describeScope(each)]))];
    const setScope = (value) => (this.scope = JSON.parse(value));
    fill(this.element, choices.length > 1 ? field(label, select(choices, serializeScope(scope), setScope))
      : h("small", {}, `${describeScope(scope)} see this.`));
    this.element.hidden = choices.length < 2 && !USER && !excludedScopes.length;
  }
}
