// A jump goes on from the chosen event. Once the reader has scrolled away from that, it goes on from what they see.
"use strict";

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.to) return;
  const top = document.getElementById("place").getBoundingClientRect().bottom;
  const inView = [...document.querySelectorAll(".steps > li")].filter((row) => {
    const box = row.getBoundingClientRect();
    return box.bottom > top && box.top < innerHeight;
  });
  if (!inView.length || inView.some((row) => row.id === "here") || scrollY === 0) return;
  const address = new URL(target.href);
  address.searchParams.set("event", new URL(inView[0].querySelector(".moment").href).searchParams.get("event"));
  address.searchParams.set("to", target.dataset.to);
  target.href = address;
});
