// Shows what an X source can cost, as its cap is typed.
const cap = document.getElementById("id_cap");
const cost = document.getElementById("cost");
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

function show() {
  cost.value = cap.valueAsNumber > 0 ? `Up to ${dollars.format(cap.valueAsNumber * cost.dataset.price)} at its cap.` : "";
}

cap.addEventListener("input", show);
show();
