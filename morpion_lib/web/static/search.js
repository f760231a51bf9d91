// The twin of tree.py and search.py, for one tree. A test checks that they choose alike.
const FPU_REDUCTION = 0.1;

function softmax(logits) {
  const top = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp(logit - top));
  const sum = odds.reduce((a, b) => a + b);
  return odds.map((each) => each / sum);
}

const argmax = (values) => values.indexOf(Math.max(...values));

function newNode(moves, priors, estimate, proof = null) {
  const edge = (move, index) => ({ move, prior: Math.fround(priors[index]), visits: 0, total: 0, proof });
  return { estimate, edges: moves.map(edge) };
}

function select({ estimate, edges }, exploration) {
  const alive = edges.filter((edge) => edge.proof !== -1);
  const visits = alive.reduce((sum, edge) => sum + edge.visits, 1);
  const untried = alive.reduce((sum, edge) => sum + edge.total, estimate) / visits - FPU_REDUCTION;
  const reach = exploration * Math.sqrt(visits);
  const mean = (edge) => edge.proof ?? (edge.visits ? edge.total / edge.visits : untried);
  return alive[argmax(alive.map((edge) => mean(edge) + (reach * edge.prior) / (1 + edge.visits)))];
}

function proofOf({ edges }) {
  const proofs = edges.map((edge) => edge.proof);
  return proofs.includes(1) ? 1 : proofs.includes(null) ? null : Math.max(...proofs);
}

function backward(searchPath, qValue, exact) {
  for (const [node, edge] of searchPath.reverse()) {
    edge.visits += 1;
    edge.total += qValue;
    if (exact) {
      edge.proof = qValue;
      exact = proofOf(node) !== null;
      qValue = proofOf(node) ?? qValue;
    }
    qValue = -qValue;
  }
}

export async function think(rules, evaluate, moves, simulations, exploration) {
  async function judged(planes, offered) {
    const [logits, value] = await evaluate(planes);
    return newNode(offered, softmax(offered.map((cell) => logits[cell])), value);
  }
  function thought({ edges }, weights, value, proven) {
    const sum = weights.reduce((a, b) => a + b);
    const probabilities = Array(rules.size).fill(0);
    edges.forEach((edge, index) => (probabilities[edge.move] = weights[index] / sum));
    return { move: edges[argmax(weights)].move, value, probabilities, proven };
  }

  const { planes, legal, offered, exact } = rules.observe(moves);
  if (!simulations) {
    const node = await judged(planes, legal);
    return thought(node, node.edges.map((edge) => edge.prior), node.estimate, false);
  }
  const even = offered.map(() => 1);
  const root = exact === null ? await judged(planes, offered) : newNode(offered, even, exact, exact);
  for (let done = 0, nodes = 1; done < simulations && proofOf(root) === null; done++) {
    const searchPath = [];
    for (let node = root; ; ) {
      const edge = select(node, exploration);
      searchPath.push([node, edge]);
      if (edge.proof !== null) {
        backward(searchPath, edge.proof, false);
        break;
      }
      if (!edge.child) {
        const leaf = rules.observe([...moves, ...searchPath.map(([, each]) => each.move)]);
        if (leaf.exact !== null) {
          backward(searchPath, -leaf.exact, true);
          break;
        }
        const forced = leaf.offered.length === 1 && nodes <= 2 * done + 1;
        edge.child = forced ? newNode(leaf.offered, [1], 0) : await judged(leaf.planes, leaf.offered);
        nodes += 1;
        if (!forced) {
          backward(searchPath, -edge.child.estimate, false);
          break;
        }
      }
      node = edge.child;
    }
  }
  const proof = proofOf(root);
  const good = (edge) => (proof === null ? edge.proof !== -1 : edge.proof === proof);
  const weights = root.edges.map((edge) => good(edge) * (edge.visits + 1e-3 * edge.prior + 1e-9));
  const best = root.edges[argmax(weights)];
  const value = best.proof ?? (best.visits ? best.total / best.visits : root.estimate);
  return thought(root, weights, value, proof !== null);
}
