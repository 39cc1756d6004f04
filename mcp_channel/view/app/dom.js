// A minimal virtual DOM: h() builds virtual nodes and patchChildren() reconciles the DOM with them. Elements are reused
// between renders, which preserves focus, scroll position and video playback. Strings only become text nodes.

// `selector` is a tag with classes, such as "button.primary". The `props` argument is optional.
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  return {
    tag: tag || "div",
    props: { ...props, class: [...classes, props.class].filter(Boolean).join(" ") || null },
    children: rest.flat(3),
  };
}

function patchChildren(parent, children) {
  children.forEach((child, index) => {
    const nodeKey = child?.tag ? `${child.tag}:${child.props.key}` : "text";
    let node = parent.childNodes[index];
    if (node?.nodeKey !== nodeKey) {
      const created = Object.assign(createNode(child?.tag), { nodeKey, props: {} });
      node ? node.replaceWith(created) : parent.append(created);
      node = created;
    }
    if (child?.tag) {
      patchChildren(node, child.children);
      setProps(node, child.props);
    } else if (node.data !== (child || "")) {
      // A falsy child becomes an empty text node, so that its siblings keep their indexes and are reused.
      node.data = child || "";
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function createNode(tag) {
  if (!tag) return document.createTextNode("");
  const isSvg = tag === "svg" || tag === "path";
  return isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function setProps(node, props) {
  for (const name of Object.keys({ ...node.props, ...props })) {
    const value = props[name];
    if (name.startsWith("on") || name === "value" || name === "checked") {
      if (node[name] !== value) node[name] = value;
    } else if (name === "key" || value === node.props[name]) {
      continue;
    } else if (value == null || (value === false && !name.startsWith("aria-"))) {
      node.removeAttribute(name);
    } else {
      node.setAttribute(name, value);
    }
  }
  node.props = props;
}

const findElement = (selector) => document.querySelector(selector);
