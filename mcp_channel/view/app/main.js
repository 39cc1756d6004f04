onHostContext({});
new ResizeObserver(reportHeight).observe(app);
connectHost().then(reportHeight);
