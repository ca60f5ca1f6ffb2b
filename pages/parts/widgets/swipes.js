// Plotly would take a swipe for a zoom. Kept from it, a swipe scrolls, and a tap reaches it as the mouse's click.
window.keepTouchFromCharts ??= event => event.target.closest(".stPlotlyChart") && event.stopPropagation();
document.addEventListener("touchstart", window.keepTouchFromCharts, { capture: true, passive: true });
