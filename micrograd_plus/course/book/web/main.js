wireHolding();
wireSearch();
wireFitting();
if (byId("your-work")) wireProgress();
if (byId("bench")) new Workbench(byId("bench"));
if (LESSON) {
  findAll(".prediction").forEach(wirePrediction);
  wireCells();
  wirePlace();
}
